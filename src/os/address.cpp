#include "os/address.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <thread>

#include "base/mutex.hpp"
#include "base/text.hpp"

namespace adze::os {
namespace {

constexpr std::array<std::uint8_t, 12> v4_prefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

IpAddress address_in(const addrinfo& entry) {
  IpAddress address;
  if (entry.ai_family == AF_INET6) {
    std::memcpy(address.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(entry.ai_addr)->sin6_addr, 16);
  } else {
    std::ranges::copy(v4_prefix, address.bytes.begin());
    std::memcpy(&address.bytes[12], &reinterpret_cast<const sockaddr_in*>(entry.ai_addr)->sin_addr, 4);
  }
  return address;
}

Result<std::vector<IpAddress>> look_up(const std::string& host, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), nullptr, &hints, &first); code != 0) {
    const std::string why = fmt::format("Cannot find the host {}: {}.", excerpt(host, 100), ::gai_strerror(code));
    return std::unexpected(Error{Code::failed, why, code == EAI_AGAIN});
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  std::vector<IpAddress> addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
      if (entry->ai_family == family) addresses.push_back(address_in(*entry));
    }
  }
  return addresses;
}

}  // namespace

bool IpAddress::is_v4() const { return std::equal(v4_prefix.begin(), v4_prefix.end(), bytes.begin()); }

bool IpAddress::is_loopback() const {
  return is_v4() ? bytes[12] == 127
                 : bytes == std::array<std::uint8_t, 16>{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  if (is_v4()) return ::inet_ntop(AF_INET, &bytes[12], buffer.data(), buffer.size());
  return fmt::format("[{}]", ::inet_ntop(AF_INET6, bytes.data(), buffer.data(), buffer.size()));
}

std::optional<IpAddress> parse_address(const std::string& host) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const auto found = look_up(bracketed ? host.substr(1, host.size() - 2) : host, AI_NUMERICHOST);
  return found ? std::optional(found->front()) : std::nullopt;
}

Result<std::vector<IpAddress>> resolve_host(const std::string& host, const Cancel& cancel) {
  if (const auto address = parse_address(host)) return std::vector{*address};
  // A look-up cannot be interrupted, so it runs on a thread that a cancellation leaves behind.
  struct LookUp {
    Mutex mutex;
    std::condition_variable_any done;
    std::optional<Result<std::vector<IpAddress>>> answer GUARDED_BY(mutex);
  };
  const auto shared = std::make_shared<LookUp>();
  std::thread([shared, host] {
    auto answer = look_up(host, 0);
    const Lock lock(shared->mutex);
    shared->answer = std::move(answer);
    shared->done.notify_all();
  }).detach();
  Lock lock(shared->mutex);
  if (!shared->done.wait(lock, cancel, [&]() REQUIRES(shared->mutex) { return shared->answer.has_value(); }))
    return cancelled();
  return *shared->answer;
}

}  // namespace adze::os

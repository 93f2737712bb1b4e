#include "policy/host_pattern.hpp"

#include "base/text.hpp"
#include "os/public_address.hpp"

namespace adze {

std::optional<HostPort> HostPort::parse(std::string_view text, int usual_port) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  HostPort place{ascii_lower(text.substr(0, colon)), usual_port};
  if (colon != std::string_view::npos) {
    const std::int64_t port = parse_integer(text.substr(colon + 1)).value_or(0);
    if (port < 1 || port > 65535) return std::nullopt;
    place.port = static_cast<int>(port);
  }
  std::string& host = place.host;
  if (host.ends_with('.')) host.pop_back();
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const char* legal = bracketed ? "[]0123456789abcdef:." : "abcdefghijklmnopqrstuvwxyz0123456789-_.";
  if (host.empty() || host.size() > 253 || host.find_first_not_of(legal) != std::string::npos ||
      host.starts_with('.') || host.ends_with('.') || host.contains(".."))
    return std::nullopt;
  const auto address = os::parse_address(host);
  if (address) host = address->text();
  return address || !bracketed ? std::optional(place) : std::nullopt;
}

Result<HostPattern> HostPattern::parse(std::string_view text) {
  HostPattern pattern;
  text = trim(text);
  pattern.subdomains_ = text.starts_with("*.");
  const auto place = HostPort::parse(text.substr(pattern.subdomains_ ? 2 : 0), 0);
  if (!place)
    return fail(Code::invalid_arguments, "`{}` is no host. Write example.com, *.example.com or HOST:PORT.",
                excerpt(text, 100));
  pattern.place_ = *place;
  return pattern;
}

bool HostPattern::fits(const HostPort& target) const {
  const bool port_fits = place_.port == 0 ? target.port == 80 || target.port == 443 : target.port == place_.port;
  return port_fits && (subdomains_ ? target.host.ends_with('.' + place_.host) && !os::parse_address(target.host)
                                   : target.host == place_.host);
}

std::vector<os::IpAddress> allowed_addresses(std::span<const HostPattern> list, const HostPort& target,
                                             std::vector<os::IpAddress> addresses) {
  const auto is_named = [&](const HostPort& place) {
    return std::ranges::any_of(list, [&](const HostPattern& entry) { return entry.names_exactly(place); });
  };
  std::erase_if(addresses, [&](const os::IpAddress& address) {
    return !os::is_public(address) && !is_named(target) && !is_named({address.text(), target.port});
  });
  return addresses;
}

}  // namespace adze

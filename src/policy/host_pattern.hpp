// An entry in the list of hosts that sandboxed commands may reach. Pure functions.
#pragma once

#include <compare>

#include "os/address.hpp"

namespace adze {

struct HostPort {
  std::string host;  // in lower case and without a final dot; an address has its one plain spelling
  int port = 0;

  // `HOST:PORT`, or `HOST` alone, which gets `usual_port`.
  static std::optional<HostPort> parse(std::string_view text, int usual_port);
  std::string text() const { return fmt::format("{}:{}", host, port); }
  auto operator<=>(const HostPort&) const = default;
};

class HostPattern {
 public:
  // `example.com`, `*.example.com` or `HOST:PORT`.
  static Result<HostPattern> parse(std::string_view text);

  bool fits(const HostPort& target) const;
  // Only such an entry may lead to an address that is not public.
  bool names_exactly(const HostPort& target) const { return !subdomains_ && place_ == target; }
  const HostPort& place() const { return place_; }

 private:
  HostPort place_;  // without a port it stands for 80 and 443
  bool subdomains_ = false;
};

// Those of the target's addresses that the list lets a command connect to.
std::vector<os::IpAddress> allowed_addresses(std::span<const HostPattern> list, const HostPort& target,
                                             std::vector<os::IpAddress> addresses);

}  // namespace adze

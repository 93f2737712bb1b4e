// IP addresses, and the names that stand for them. Thread-safe.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/cancel.hpp"
#include "base/result.hpp"

namespace adze::os {

struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};  // an IPv4 address is held as ::ffff:a.b.c.d

  bool is_v4() const;
  bool is_loopback() const;
  // As in a URL: IPv6 stands in brackets.
  std::string text() const;
  bool operator==(const IpAddress&) const = default;
};

// Any spelling that the system reads as a number, such as `0x7f.1` or `[::1]`. It asks no server.
std::optional<IpAddress> parse_address(const std::string& host);
// At least one address, those of IPv4 first.
Result<std::vector<IpAddress>> resolve_host(const std::string& host, const Cancel& cancel);

}  // namespace adze::os

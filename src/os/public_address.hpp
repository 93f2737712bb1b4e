// What kind of place an address is in. Pure functions.
#pragma once

#include "os/address.hpp"

namespace adze::os {

// By IANA's registries of special-purpose addresses. An IPv6 address that stands for an IPv4 one is judged as that.
bool is_public(const IpAddress& address);

// In a company's or a home's own network; neither loopback nor link-local.
bool is_private(const IpAddress& address);

}  // namespace adze::os

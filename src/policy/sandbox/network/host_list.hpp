// The hosts that sandboxed commands may reach. Thread-safe.
#pragma once

#include <functional>

#include "policy/host_pattern.hpp"

namespace adze {

struct HostList {
  // Those of the settings, and those that the user has granted since.
  std::function<std::vector<HostPattern>()> entries;
  // Whether a rule of the user's denies it, whatever the entries say.
  std::function<bool(const HostPort&)> denies;
  // Puts another host to the user. False, too, where there is nobody to ask.
  std::function<bool(const HostPort&, const Cancel&)> ask;
};

}  // namespace adze

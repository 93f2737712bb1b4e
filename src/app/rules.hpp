// From settings to the user's rules.
#pragma once

#include "app/settings.hpp"
#include "policy/user_policy.hpp"

namespace adze {

// `kind` is "deny", "ask" or "allow". A bad rule in adze's own settings is an error. One in another agent's file gets a
// warning, since that agent may well know it.
Result<std::vector<Rule>> rules_in(const Settings& settings, const std::string& kind,
                                   const std::function<void(std::string)>& warn);

}  // namespace adze

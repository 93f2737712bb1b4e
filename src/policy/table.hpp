// The decision table of docs/safety.md.
#pragma once

#include "core/policy.hpp"

namespace adze {

struct Ruling {
  Decision decision;
  bool grantable = false;  // a grant turns the question or the review into `allow`
};

// What the mode says to a call, before the user's own rules. Pure.
Ruling rule_by_mode(const Effects& effects, const Caller& caller);

// Whether a path in the workspace holds rules or hooks, with which a call could loosen its own limits.
bool is_own_setting(std::string_view path);

}  // namespace adze

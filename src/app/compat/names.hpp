// Claude Code's names for tools, and its spelling of rules. This folder is the only place that knows other agents'
// formats; the policy, the hooks and the loop get adze's own types from it.
#pragma once

#include "policy/rule.hpp"

namespace adze::compat {

// The tools of adze's that a name stands for; empty for a name that is not Claude Code's.
std::vector<std::string> tools_named(std::string_view name);
// The names under which Claude Code knows one of adze's tools, the present one first.
std::vector<std::string> names_of_tool(std::string_view tool);

enum class RuleUse : std::uint8_t { grants, restricts };

// A rule in either spelling. A glob starts in `project`, and one with a single `/` in `owner`.
Result<Rule> parse_rule(std::string_view text, RuleUse use, const Path& project, const Path& owner);

// Whether the name stands for a model only to Claude Code, as `sonnet` does, or says to keep the session's.
bool is_model_alias(std::string_view name);

}  // namespace adze::compat

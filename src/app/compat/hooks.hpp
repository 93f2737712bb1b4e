// Hooks that were written for Claude Code: its files, its matchers, and the input that they expect.
#pragma once

#include "app/compat/settings.hpp"
#include "extensions/hooks/hook.hpp"

namespace adze::compat {

// Each that adze cannot run gets a warning.
std::vector<Hook> hooks_in(const Brought::HookTable& table, const Path& project, std::vector<std::string>& warnings);

// For a hook in adze's own settings: whether its matcher spells out one of Claude Code's tools.
bool names_claude_tool(std::string_view matcher);
// Gives the hook that dialect, and its way to match.
Result<> speak_claude(Hook& hook);

}  // namespace adze::compat

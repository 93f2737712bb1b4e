// Where adze and other agents keep instructions, skills, commands and agents.
#pragma once

#include "extensions/instructions.hpp"
#include "os/environment.hpp"

namespace adze::compat {

inline constexpr std::array skill_folders = {".adze/skills", ".agents/skills", ".claude/skills"};
inline constexpr std::array command_folders = {".adze/commands", ".claude/commands"};
inline constexpr std::array agent_folders = {".adze/agents", ".claude/agents"};

inline InstructionPlaces instruction_places() {
  const Path home = os::home_folder();
  return {
      .users_own = {os::config_folder() / "AGENTS.md", os::config_folder() / "CLAUDE.md", home / ".claude/CLAUDE.md",
                    home / ".codex/AGENTS.md"},
      .in_each_folder = {{"AGENTS.override.md", "AGENTS.md"},
                         {"CLAUDE.md"},
                         {".claude/CLAUDE.md"},
                         {"CLAUDE.local.md"}},
      .rule_folders = {{".claude/rules", ".md", "paths", "", true}, {".cursor/rules", ".mdc", "globs", "alwaysapply"}}};
}

}  // namespace adze::compat

// All subcommands. Each is defined in the file of its name, but `manual`, beside `completions`, `diff`, beside
// `undo`, and `batch`, in hosts/batch.
#pragma once

#include "hosts/commands/command.hpp"

namespace adze {

Subcommand acp_command();
Subcommand agents_command();
Subcommand auth_command();
Subcommand batch_command();
Subcommand completions_command();
Subcommand deploys_command();
Subcommand diff_command();
Subcommand doctor_command();
Subcommand extensions_command();
Subcommand import_command();
Subcommand jobs_command();
Subcommand pending_command();
Subcommand memory_command();
Subcommand mcp_command();
Subcommand models_command();
Subcommand policy_command();
Subcommand manual_command();
Subcommand review_command();
Subcommand sessions_command();
Subcommand settings_command();
Subcommand skills_command();
Subcommand tool_command();
Subcommand tools_command();
Subcommand trust_command();
Subcommand undo_command();
Subcommand worktrees_command();

const std::vector<Subcommand>& subcommands();
const Subcommand* find_subcommand(std::string_view name);

}  // namespace adze

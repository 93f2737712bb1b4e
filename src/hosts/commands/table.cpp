#include "hosts/commands/table.hpp"

#include <algorithm>

namespace adze {

const std::vector<Subcommand>& subcommands() {
  static const std::vector<Subcommand> table = {
      acp_command(),       agents_command(), auth_command(),   batch_command(),      completions_command(),
      deploys_command(),   diff_command(),   doctor_command(), extensions_command(), import_command(),
      jobs_command(),      manual_command(), mcp_command(),    memory_command(),     models_command(),
      pending_command(),   policy_command(), review_command(), sessions_command(),   settings_command(),
      skills_command(),    tool_command(),   tools_command(),  trust_command(),      undo_command(),
      worktrees_command(),
  };
  return table;
}

const Subcommand* find_subcommand(std::string_view name) {
  const auto found = std::ranges::find(subcommands(), name, &Subcommand::name);
  return found == subcommands().end() ? nullptr : &*found;
}

}  // namespace adze

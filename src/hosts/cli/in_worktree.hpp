// `--worktree NAME`
#pragma once

#include "hosts/commands/command.hpp"

namespace adze {

// Runs the command with its workspace in that worktree. Afterwards one that is as it began is removed.
Result<int> in_worktree(Invocation invocation, const std::function<Result<int>(const Invocation&)>& run);

}  // namespace adze

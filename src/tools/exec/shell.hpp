#pragma once

#include "tools/exec/process/process_table.hpp"

namespace adze {

// In a conversation, a command without a timeout of its own joins `processes` once it has run for `foreground_seconds`.
Tool shell_tool(std::shared_ptr<const Launcher> launcher, std::shared_ptr<ProcessTable> processes,
                double foreground_seconds);

}  // namespace adze

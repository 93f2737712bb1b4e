// The MCP servers of a workspace.
#pragma once

#include "app/runtime.hpp"
#include "tools/mcp/server.hpp"

namespace adze {

// By name. A file that `mcp.config` names wins over the settings, and those over a trusted `.mcp.json`. `warn` hears of
// a `.mcp.json` that is skipped.
Result<std::vector<mcp::ServerConfig>> configured_servers(
    const Settings& settings, const std::shared_ptr<const os::SessionEnvironment>& environment, const Warn& warn);

}  // namespace adze

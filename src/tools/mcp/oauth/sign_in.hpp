// Signing in to an MCP server with the user's browser: OAuth's authorization code grant, with PKCE.
#pragma once

#include "tools/mcp/config.hpp"
#include "tools/mcp/oauth/callback.hpp"

namespace adze::mcp::oauth {

// `show` gets the address that the user must open.
Result<> sign_in(const ServerConfig& config, const std::function<void(const std::string&)>& show,
                 const ReadLine& pasted, const Cancel& cancel);

// Forgets the tokens. `not_found` when there are none.
Result<> sign_out(const ServerConfig& config, const Cancel& cancel);

}  // namespace adze::mcp::oauth

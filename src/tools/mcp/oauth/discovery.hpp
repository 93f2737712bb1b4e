// Finds out where, and for what, to sign in to an MCP server: RFC 9728 and RFC 8414.
#pragma once

#include "base/cancel.hpp"
#include "base/json.hpp"

namespace adze::mcp::oauth {

// The value of one parameter in a `WWW-Authenticate` header; empty when it is not there.
std::string challenge_parameter(std::string_view header, std::string_view name);

struct Discovery {
  std::string resource;
  std::vector<std::string> scopes;  // all that the resource names
  Json issuer;                      // its metadata, with the endpoints checked
};

Result<Discovery> discover(const std::string& server_url, std::string_view challenge, const Cancel& cancel);

}  // namespace adze::mcp::oauth

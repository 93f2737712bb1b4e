// What signing in to MCP servers has left, in a file that only the user can read. See docs/formats.md for its format.
// Entries are kept by a server's URL, so that another server of the same name never gets them. Safe beside other adze.
#pragma once

#include "base/cancel.hpp"
#include "base/json.hpp"

namespace adze::mcp::oauth {

// An empty object when there is none.
Result<Json> stored_entry(const std::string& url);

// `change` runs under a lock that all adze share, and what it leaves is stored even if it fails. Gives the new entry.
Result<Json> change_entry(const std::string& url, const std::function<Result<>(Json& entry)>& change,
                          const Cancel& cancel);

}  // namespace adze::mcp::oauth

// How to reach one MCP server.
#pragma once

#include "base/cancel.hpp"
#include "base/json.hpp"
#include "os/http.hpp"
#include "os/process.hpp"

namespace adze::mcp {

struct ServerConfig {
  std::string name;
  std::string source;  // where it is defined
  std::string target;  // the command or the URL as it is written, with its variables unexpanded

  os::Command command;  // over stdio,
  std::string url;      // or else over HTTP
  os::HttpHeaders headers;

  Millis start_timeout{30'000};
  Millis timeout{120'000};
  int max_calls = 8;

  bool disabled = false;
  std::string problem;  // why it cannot be used; empty when it can
};

// From an entry of `mcpServers`. `${VAR}` and `${VAR:-default}` are taken from what a child's environment would hold.
// A bad entry gives a config with a `problem`.
ServerConfig read_server_config(std::string name, const Json& entry, std::string source, const Path& workspace,
                                const std::shared_ptr<const os::SessionEnvironment>& session);

// Whether the text is a token in the sense of HTTP.
bool is_header_name(std::string_view text);
bool is_http_url(std::string_view text);

}  // namespace adze::mcp

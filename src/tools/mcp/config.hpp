// How to reach one MCP server.
#pragma once

#include "base/cancel.hpp"
#include "base/json.hpp"
#include "os/http.hpp"
#include "os/process.hpp"

namespace adze::mcp {

// For a server that does not register clients by itself. All of it may be empty.
struct OAuthClient {
  std::string id;
  std::string secret;
  std::string metadata_url;  // a document that describes the client, for servers that take one as its id
  std::vector<std::string> scopes;
  int callback_port = 0;
};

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

  OAuthClient oauth;
  std::optional<std::vector<std::string>> enabled_tools;
  std::vector<std::string> disabled_tools;
  bool disabled = false;
  std::vector<std::string> unknown_keys;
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

// What a client asks of an HTTP proxy, and the proxy that the user's own variables name. Pure functions.
#pragma once

#include "os/environment.hpp"
#include "policy/host_pattern.hpp"

namespace adze {

struct ProxyRequest {
  HostPort target;
  bool is_tunnel = false;  // CONNECT
  std::string method;
  std::string path;
  std::string version;
  std::string headers;                         // each with its CRLF, and without those that were meant for the proxy
  std::optional<std::uint64_t> body_size = 0;  // nothing where it comes in chunks
  std::string rest;                            // what came after the head

  // `bytes` hold at least the whole head.
  static Result<ProxyRequest> parse(std::string_view bytes);
};

struct UsersProxy {
  HostPort place;
  std::string authorization;  // a whole header line, or empty

  // Nothing where the way to the target is direct. `unavailable` for a kind of proxy that adze cannot speak to.
  static Result<std::optional<UsersProxy>> for_request(const ProxyRequest& request, const os::Variables& variables);
};

// The head as the next hop gets it. It asks for the connection to end after this one request.
std::string forwarded_head(const ProxyRequest& request, const std::optional<UsersProxy>& next);

}  // namespace adze

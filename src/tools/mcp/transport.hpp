// Carries messages to a server, and gives those of the server to a peer. Thread-safe.
#pragma once

#include "rpc/peer.hpp"
#include "tools/mcp/config.hpp"

namespace adze::mcp {

// How the error for HTTP 401 and 403 begins.
inline constexpr std::string_view refused_access = "It refused access";

struct Outgoing {
  std::string text;
  std::optional<std::int64_t> id;  // of a request
  os::HttpHeaders headers;
  std::function<Deadline()> deadline;
};

class Transport {
 public:
  virtual ~Transport() = default;

  // Over HTTP it returns when the exchange is over, or `cancel` has fired. `stale` says that the server has forgotten
  // the session and did nothing.
  virtual Result<> send(const Outgoing& message, const Cancel& cancel) = 0;
  // The version that later messages are sent under; empty for none.
  virtual void set_version(std::string_view /*version*/) {}
  // Opens the way for what a legacy server sends unasked.
  virtual void listen(const Cancel& /*cancel*/) {}
  // What the server last logged, as lines to append to an error; may be empty.
  virtual std::string last_words() const { return ""; }
};

// The transport closes the peer when the server is gone. Both `config` and `peer` must outlive it.
Result<std::unique_ptr<Transport>> start_over_stdio(const ServerConfig& config, rpc::Peer& peer);
std::unique_ptr<Transport> reach_over_http(const ServerConfig& config, rpc::Peer& peer);

}  // namespace adze::mcp

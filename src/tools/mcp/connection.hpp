// One run of a server, or one session with it, in whichever era of the protocol it speaks. Thread-safe.
#pragma once

#include <atomic>

#include "base/mutex.hpp"
#include "core/host.hpp"
#include "tools/mcp/transport.hpp"

namespace adze::mcp {

struct Request {
  std::string method;
  Json params = Json::object();
  os::HttpHeaders headers;  // that a modern server wants beside the body
  std::function<void(std::string_view line)> on_progress;
};

class Connection {
 public:
  // `config` and `host` must outlive it.
  static Result<std::unique_ptr<Connection>> open(const ServerConfig& config, Host& host, const Cancel& cancel);
  Connection(const ServerConfig& config, Host& host);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Gives the final result, after whatever the server asked on the way. `stale` when it must be sent anew elsewhere.
  Result<Json> request(const Request& request, const Cancel& cancel);

  // Why it is of no more use.
  std::optional<Error> lost() const { return peer_.closed(); }
  const std::string& version() const { return version_; }
  const Json& capabilities() const { return at(greeting_, "capabilities"); }
  const std::string& instructions() const { return text_at(greeting_, "instructions"); }
  // Grows whenever the server's tools may have changed.
  int tool_changes() const { return tool_changes_; }
  bool announces_changes() const { return flag_at(at(capabilities(), "tools"), "listChanged"); }

 private:
  // A request that waits for its answer.
  struct Waiting {
    const Request& request;
    Millis timeout;  // for silence
    Deadline heard;
    Deadline at_last;
  };

  Result<> start();
  Result<bool> discover(Deadline deadline, const Cancel& cancel);
  Result<> initialize(Deadline deadline, const Cancel& cancel);
  void keep_subscribed(const Cancel& leaving);

  Result<rpc::Answer> exchange(const Request& request, Millis timeout, const Cancel& cancel);
  Outgoing outgoing(const Request& request, std::int64_t id) const;
  Deadline deadline_of(const Waiting& waiting) const;
  Result<> notify(std::string_view method, const Json& params, Millis timeout, const Cancel& cancel);
  Result<Json> input_for(const Json& result, const Cancel& cancel);

  rpc::Handling on_request(const rpc::Message& message);
  void on_notification(const rpc::Message& message);
  Json ask_during_call(const Json& params, const Cancel& cancel);

  const ServerConfig& config_;
  Host& host_;
  // These are settled by `open`.
  std::string version_;
  Json greeting_;
  std::atomic<int> tool_changes_ = 0;

  mutable Mutex mutex_;
  std::map<std::int64_t, Waiting*> waiting_ GUARDED_BY(mutex_);
  std::stop_source all_answered_ GUARDED_BY(mutex_);  // renewed each time it fires
  int questions_open_ GUARDED_BY(mutex_) = 0;

  rpc::Peer peer_;
  std::unique_ptr<Transport> transport_;
  std::jthread subscriber_;
};

// As a header carries it: in base64, unless it is plain ASCII.
std::string header_value(std::string_view text);

}  // namespace adze::mcp

// A configured server through all its runs: it connects in the background, knows its tools, and is started again by
// the next call after it has died. Thread-safe.
#pragma once

#include "base/mutex.hpp"
#include "tools/mcp/connection.hpp"
#include "tools/mcp/remote_tool.hpp"

namespace adze::mcp {

struct Catalog {
  std::vector<RemoteTool> tools;
  std::vector<std::string> left_out;  // each with its reason
  std::string instructions;

  const RemoteTool* find(std::string_view name) const;
};

class Server {
 public:
  struct Status {
    std::string state;  // off, not started, starting, connected or failed
    std::string detail;
  };

  // `host` must outlive it.
  Server(ServerConfig config, Host& host) : config_(std::move(config)), host_(host) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { stop(); }

  const ServerConfig& config() const { return config_; }
  Status status() const;

  // Returns at once. It does nothing to a server that runs or is starting.
  void start();
  // Calls that are under way keep their connection until they end.
  void stop();
  // False when it is still starting once `timeout` has passed since its first start.
  bool wait_for_start(Millis timeout, const Cancel& cancel);

  // Many servers give their list no lifetime, and a call should not cost a listing each time.
  enum class Expired : std::uint8_t { list_again, will_do };

  // The rest start the server if need be. Their errors name it.
  Result<std::shared_ptr<const Catalog>> catalog(const Cancel& cancel, Expired expired = Expired::list_again);
  Result<Json> request(const Request& request, const Cancel& cancel);
  // All pages of a listing, whose entries are under `key`.
  Result<Json> list(const std::string& method, const std::string& key, const Cancel& cancel);

  // As it was last listed; null before that. It never waits.
  std::shared_ptr<const Catalog> known_catalog() const;

 private:
  using Use = std::function<Result<Json>(Connection&)>;

  void connect(const Cancel& leaving);
  Result<std::shared_ptr<Connection>> connection(const Cancel& cancel);
  Result<Json> with_connection(const Use& use, const Cancel& cancel);
  Result<std::shared_ptr<const Catalog>> list_tools(Connection& connection, const Cancel& cancel);
  Error named(Error error) const;

  const ServerConfig config_;
  Host& host_;

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Deadline> first_start_ GUARDED_BY(mutex_);
  bool starting_ GUARDED_BY(mutex_) = false;
  std::optional<Error> failure_ GUARDED_BY(mutex_);
  std::shared_ptr<Connection> connection_ GUARDED_BY(mutex_);
  int calls_ GUARDED_BY(mutex_) = 0;

  std::shared_ptr<const Catalog> catalog_;
  int catalog_changes_ = 0;  // what the connection had counted when it was listed
  Deadline catalog_expiry_ = never;

  std::jthread starter_;
};

// All servers of a session, by name.
class Servers {
 public:
  Servers(std::vector<ServerConfig> configs, Host& host);
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;
  ~Servers();

  const std::vector<std::unique_ptr<Server>>& all() const { return servers_; }
  Result<Server*> find(std::string_view name) const;
  // Starts those that can be.
  void start() const;

 private:
  std::vector<std::unique_ptr<Server>> servers_;
};

}  // namespace adze::mcp

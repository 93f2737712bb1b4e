// The only way out of a sandbox whose network is a list: an HTTP proxy on its loopback. It does not look into TLS.
// Thread-safe.
#pragma once

#include <condition_variable>
#include <list>
#include <set>
#include <thread>

#include "base/mutex.hpp"
#include "os/namespaces.hpp"
#include "os/socket.hpp"
#include "policy/sandbox/network/host_list.hpp"
#include "policy/sandbox/network/proxy_request.hpp"

namespace adze {

class Proxy {
 public:
  // `inside` must outlive it.
  Proxy(os::Listener listener, const os::Namespaces& inside, HostList list);

  // For a command that is about to start. An answer that held only once ends here.
  os::Variables begin_command();
  // Each `HOST:PORT` that was turned away since the last call.
  std::vector<std::string> take_blocked();

 private:
  struct Connection {
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void accept_all(const Cancel& leaving);
  Result<> serve(int client, const Cancel& leaving);
  Result<std::vector<HostPattern>> admit(const HostPort& target, int client, const Cancel& leaving);
  Result<os::Fd> reach(const HostPort& target, std::span<const HostPattern> entries, const Cancel& leaving);
  std::unexpected<Error> block(const HostPort& target, std::string_view why);

  const os::Listener listener_;
  const os::Namespaces& inside_;
  const HostList list_;
  Mutex mutex_;
  std::condition_variable_any answered_;
  bool asking_ GUARDED_BY(mutex_) = false;
  std::map<HostPort, bool> answers_ GUARDED_BY(mutex_);  // a package manager opens many connections to one host
  std::set<std::string> blocked_ GUARDED_BY(mutex_);
  std::jthread acceptor_;
};

}  // namespace adze

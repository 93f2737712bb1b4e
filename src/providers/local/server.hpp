// llama.cpp's llama-server, as a child of adze.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "base/mutex.hpp"
#include "os/process.hpp"

namespace adze::local {

struct Programs {
  Path server;
  std::optional<Path> quantize;
};

// `setting` is `local.server`. When it is empty: the PATH, then the folder that scripts/run installs to.
Result<Programs> find_programs(const std::string& setting);

// Whether the server has no GPU and was built without AVX2, as conda-forge's is. False when it does not say.
bool lacks_acceleration(const Path& server, const Cancel& cancel);

struct Launch {
  Path program;
  Path model;
  std::int64_t window = 0;
  std::vector<std::string> more_arguments;
};

// Thread-safe. The server stops when this is destroyed.
class Server {
 public:
  // Returns when the model is loaded.
  static Result<std::unique_ptr<Server>> start(const Launch& launch, const Cancel& cancel);

  Server(os::Child child, os::Fd output, int port, std::string key);

  std::string address() const { return fmt::format("http://127.0.0.1:{}", port_); }
  const std::string& key() const { return key_; }
  // Fails, with the server's last lines, when it has ended or does so by the deadline.
  Result<> check_running(Deadline deadline, const Cancel& cancel);

 private:
  Result<> wait_until_healthy(const Cancel& cancel);
  bool read_output();

  int port_;
  std::string key_;
  Mutex mutex_;  // for waiting on the child and reading its output
  os::Child child_;
  const os::Fd output_;
  std::string last_output_ GUARDED_BY(mutex_);
  std::jthread reader_;
};

}  // namespace adze::local

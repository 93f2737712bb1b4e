// The language servers of one workplace: which one serves a file, and whether it may run. Thread-safe.
#pragma once

#include "policy/sandbox/sandbox.hpp"
#include "tools/code/server.hpp"

namespace adze::code {

class Servers {
 public:
  struct Setup {
    Json configured;  // the setting `code.servers`
    std::shared_ptr<Sandbox> sandbox;
    std::shared_ptr<const os::SessionEnvironment> environment;
    std::function<bool()> is_trusted;  // whether the project's code may run
    std::function<void(std::string)> notify;
  };

  // It looks at nothing until it is asked. `folders` must outlive it.
  Servers(const FolderSet& folders, Setup setup) : folders_(folders), setup_(std::move(setup)) {}

  const FolderSet& folders() const { return folders_; }
  const std::vector<ServerSpec>& table();
  // The program of that server; else `unavailable` says what keeps it from running.
  Result<Path> program_of(const ServerSpec& spec, const Cancel& cancel);
  // `unavailable` says what to install.
  Result<Server*> server_for(const ResolvedPath& file, const Cancel& cancel);

 private:
  Server::Launch launcher(const ServerSpec& spec, const Path& program, const Path& root) const;

  const FolderSet& folders_;
  const Setup setup_;
  std::once_flag table_read_;
  std::vector<ServerSpec> table_;
  Mutex mutex_;
  std::set<std::string> told_ GUARDED_BY(mutex_);
  std::map<std::pair<std::string, Path>, Server> servers_ GUARDED_BY(mutex_);
};

}  // namespace adze::code

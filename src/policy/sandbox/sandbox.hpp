// The Sandbox interface: it confines commands to an agent's folders. One serves all the agents that share those, and
// their commands share a private /tmp. Thread-safe.
#pragma once

#include "base/cancel.hpp"
#include "os/process.hpp"
#include "policy/sandbox/network/host_list.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

struct Confinement {
  enum class Level : std::uint8_t { off, workspace, read_only };

  Level level = Level::off;
  enum class Network : std::uint8_t { off, list, on };

  Network network = Network::off;
  bool git = false;  // it can commit
  bool lasting_caches = false;
  bool asked_for = false;   // by the user, so no command may leave it
  std::vector<Path> needs;  // files that it must see, even where they lie in the machine's /tmp

  explicit operator bool() const { return level != Level::off; }
  bool operator==(const Confinement&) const = default;
};

struct SandboxSettings {
  std::optional<Confinement::Level> level;  // else the mode's
  std::optional<bool> network;
  std::optional<HostList> hosts;  // with a list, `network` does not count
  std::optional<bool> git;
  std::vector<std::string> passed;  // variables that keep their tokens
  std::function<void(std::string)> notify;
  std::vector<std::string> writable;
  std::vector<Path> read_only;           // they hold rules or hooks
  std::vector<const Workspace*> beside;  // other folders in which credentials and denied files are hidden
};

// What happened at the sandbox's edge.
struct SandboxNews {
  std::vector<std::string> remarks;
  std::vector<std::string> blocked_hosts;
};

class Sandbox {
 public:
  virtual ~Sandbox() = default;

  // `unavailable` says why no sandbox can start on this machine.
  virtual Result<> check_available(const Cancel& cancel) = 0;
  // The command as it is to run, in `folder`. It goes by the files as they are now, so start it at once.
  virtual Result<os::Command> wrap(os::Command command, const Path& folder, const Confinement& confinement,
                                   const Cancel& cancel) = 0;
  // Carries what commands have done with git over into the real repositories.
  virtual void take_over_git() = 0;
  // The same, and gives the news since the last call.
  virtual SandboxNews settle() = 0;
  // The files and folders that the latest command could not read.
  virtual std::vector<Path> hidden() const = 0;
};

// It looks at nothing until it is asked. `folders` must outlive it.
std::shared_ptr<Sandbox> bubblewrap_sandbox(const FolderSet& folders, SandboxSettings settings);

}  // namespace adze

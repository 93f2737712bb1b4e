// From a command as a model gives it to its effects and the process that carries it out. All tools that run code share
// it, so that they are judged and confined alike. Thread-safe.
#pragma once

#include "core/context.hpp"
#include "policy/sandbox/sandbox.hpp"

namespace adze {

struct CommandRequest {
  std::string command;
  std::optional<std::vector<std::string>> arguments;  // with these, `command` is a program and no shell runs
  std::string folder;                                 // relative to the workspace
  os::Variables environment;
  bool background = false;
  bool unsandboxed = false;
};

class Launch {
 public:
  Effects effects;
  std::string shown;  // the whole of what runs, for a person
  Confinement confinement;

  bool sandboxed() const { return static_cast<bool>(confinement); }
  // What to start, at once and while this lives: a sandbox is worked out from the workspace as it is now.
  Result<os::Command> command(const Cancel& cancel) const;
  // For the model, where the output shows that the sandbox may have refused something; else empty.
  std::string sandbox_remark(std::string_view output) const;

 private:
  friend class Launcher;

  os::Command bare_;
  Path folder_;
  std::shared_ptr<const os::Folder> open_folder_;  // keeps `bare_.folder_fd` open
  std::shared_ptr<Sandbox> sandbox_;
  bool may_leave_ = false;
};

class Launcher {
 public:
  struct Session {
    std::shared_ptr<const os::SessionEnvironment> environment;
    std::function<bool()> grants_observing;  // such commands then need a sandbox, since nobody looks at them first
  };

  Launcher(const FolderSet& folders, SandboxSettings settings, Session session)
      : folders_(folders),
        settings_(std::move(settings)),
        session_(std::move(session)),
        sandbox_(bubblewrap_sandbox(folders, settings_)) {}

  Result<Launch> prepare(const CommandRequest& request, const CallContext& context) const;
  // What holds for the code that this call would run. Where no sandbox can start, one that was asked for is an error,
  // and a mode's default is dropped with a notice.
  Result<Confinement> confinement(const CallContext& context) const;

  const std::shared_ptr<Sandbox>& sandbox() const { return sandbox_; }

 private:
  Result<bool> has_default_sandbox(const CallContext& context) const;
  Confinement for_observing(bool asked_for) const;

  const FolderSet& folders_;
  const SandboxSettings settings_;
  const Session session_;
  const std::shared_ptr<Sandbox> sandbox_;
  mutable std::atomic<bool> told_of_loss_ = false;
  mutable std::atomic<bool> told_of_idle_list_ = false;
};

}  // namespace adze

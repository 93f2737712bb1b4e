// A session: the services that all its agents share, and its main agent. Each host gets one from assemble().
#pragma once

#include "app/agents.hpp"
#include "app/scope.hpp"
#include "app/settings.hpp"
#include "base/shared_slot.hpp"
#include "extensions/hooks/hooks.hpp"
#include "policy/user_policy.hpp"
#include "session/store.hpp"

namespace adze {

class Check;
class ProcessTable;
namespace mcp {
class Servers;
}
namespace memory {
class Session;
}

struct Options {
  Path workspace = ".";
  Path origin;  // with --worktree: the workspace that it was made from, to which added folders are relative
  Overrides overrides;
  std::string agent;               // a named one
  std::optional<Profile> profile;  // in place of a named one
  std::shared_ptr<Meter> meter;    // that also counts what this session spends
  bool quiet_start = false;        // the settings' warnings have been told before
  std::vector<std::string> tools;  // only these, all loaded; empty for the usual ones
  SessionChoice session;
  std::string name;                              // to give the session
  SessionKind kind = SessionKind::conversation;  // `tools` connects to no model at the start
  bool scripted = false;                         // `--json`: a program reads the run
  std::shared_ptr<Model> model;                  // instead of the one that the settings name
  bool cleared = false;                          // the session follows a /clear
  std::vector<Tool> own_tools;                   // the host's
  Extensions extensions;                         // the host's own
  // Asks before a download. Without it the answer is no.
  std::function<bool(std::string_view question)> confirm;
  // Tells of slow work at the start; each line replaces the one before.
  std::function<void(std::string_view line)> progress;
};

// Work that outlives its call: a process or a worker.
struct BackgroundJob {
  std::string id;
  std::string kind;
  std::string subject;
  std::function<void()> stop;    // returns at once; empty for a job that outlives the session
  std::shared_ptr<Inbox> inbox;  // of a worker
};

// The members are for the wiring, and for hosts between turns. Workers read them from their own threads, so after
// assemble() only the atomic ones are replaced.
struct Runtime {
  Runtime(Options given, Host& its_host, Settings loaded)
      : options(std::move(given)), host(its_host), settings(std::move(loaded)) {}
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  Options options;
  Host& host;
  Settings settings;
  // As /media or /deploy last changed them; null until then.
  SharedSlot<const Settings> switched;
  Path session_path;  // empty when the session is not recorded
  // The main agent's. It is null where only tools are called.
  SharedSlot<Model> model;
  std::shared_ptr<os::SessionEnvironment> environment = std::make_shared<os::SessionEnvironment>();
  std::unique_ptr<UserPolicy> policy;
  std::unique_ptr<Gate> gate;
  HookSetup hooks;
  Agents agents;
  std::string skill_catalogue;
  // Each of these is null where the session has none.
  std::shared_ptr<mcp::Servers> servers;
  std::shared_ptr<memory::Session> memory;
  std::shared_ptr<ProcessTable> processes;
  std::shared_ptr<Check> check;
  // Each lists what it has running. Thread-safe, and quick.
  std::vector<std::function<std::vector<BackgroundJob>()>> job_lists;
  std::unique_ptr<Scope> lead;

  Agent& agent() const { return *lead->agent; }
  Toolbox& tools() const { return lead->tools; }
  const FolderSet& folders() const { return lead->place->folders; }
  const Workspace& workspace() const { return folders().main(); }

  void notify(std::string text) const { host.on_event({"", event::Notice{std::move(text)}}); }
  Mode starting_mode() const { return mode_named(settings.text("policy.mode")).value_or(Mode::normal); }
  // Takes the session's keys out of text that reaches a model. Thread-safe.
  void hide_keys(std::string& text) const;

  // The session's model for an empty name, else that model of the same provider. Thread-safe.
  Result<std::shared_ptr<Model>> model_named(const std::string& name, const Cancel& cancel) const;
  // The same for a name from an agent's or a command's file, which means the session's where the provider lacks it.
  Result<std::shared_ptr<Model>> model_for_file(const std::string& name, const Cancel& cancel) const;
  // Of a named agent.
  Result<Profile> profile_named(std::string_view name) const;
  // Between turns.
  void set_model(std::shared_ptr<Model> other);
};

}  // namespace adze

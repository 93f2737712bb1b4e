// An agent with all that it needs, put together in one place for every host.
#pragma once

#include "app/settings.hpp"
#include "core/agent.hpp"
#include "session/store.hpp"
#include "workspace/workspace.hpp"

namespace adze {

struct Options {
  Path workspace = ".";
  Overrides overrides;
  std::vector<std::string> tools;  // only these, all loaded; empty for the usual ones
  SessionChoice session;
  SessionKind kind = SessionKind::conversation;  // `tools` connects to no model at the start
  bool scripted = false;                         // `--json`: a program reads the run
  std::shared_ptr<Model> model;                  // instead of the one that the settings name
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
  std::function<void()> stop;  // returns at once; empty for a job that outlives the session
};

// The members are for the wiring, and for hosts between turns.
struct Runtime {
  Runtime(Options given, Host& its_host, Settings loaded, Workspace opened)
      : options(std::move(given)), host(its_host), settings(std::move(loaded)), workspace(std::move(opened)) {}
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  // Destroys the tools first, since what they still run may use any of the rest.
  ~Runtime() { tools.clear(); }

  Options options;
  Host& host;
  Settings settings;
  Workspace workspace;
  Path session_path;  // empty when the session is not recorded

  std::unique_ptr<Policy> policy;
  std::unique_ptr<Gate> gate;
  Toolbox tools;
  Extensions extensions;
  // Parts of the system prompt, in order. Each is asked once for an agent, and may be empty.
  std::vector<std::function<std::string(bool worker)>> prompt_sections;
  // Each lists what it has running. Thread-safe, and quick.
  std::vector<std::function<std::vector<BackgroundJob>()>> job_lists;
  // Compacts the main agent's history now, between turns. `focus` may be empty.
  std::function<Result<>(std::string_view focus, const Cancel& cancel)> compact;
  // How the check went in the latest turn. Empty when there is no check.
  std::function<Json()> check_outcome;
  std::unique_ptr<Agent> agent;

  void notify(std::string text) const { host.on_event({"", event::Notice{std::move(text)}}); }
  Mode starting_mode() const { return mode_named(settings.text("policy.mode")).value_or(Mode::normal); }

  // The session's model for an empty name, else that model of the same provider. Thread-safe.
  Result<std::shared_ptr<Model>> model_named(const std::string& name, const Cancel& cancel);
  // A fresh agent behind the same gate, with the same tools and extensions. Thread-safe.
  Result<std::unique_ptr<Agent>> make_worker(const std::string& name, std::shared_ptr<Model> model);
};

// `host` must outlive the runtime. `invalid_arguments` means bad flags or settings, or no way to any model.
Result<std::unique_ptr<Runtime>> assemble(Options options, Host& host, const Cancel& cancel);

}  // namespace adze

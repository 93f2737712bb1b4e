// Commands, and work that outlives a call: processes, REPLs and workers. The tools own that work, so that it ends when
// they are destroyed; whatever else is registered here holds it weakly.
#include "app/keys.hpp"
#include "app/wiring.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "extensions/hide_keys.hpp"
#include "tools/agent/ask.hpp"
#include "tools/agent/subagent.hpp"
#include "tools/agent/todo.hpp"
#include "tools/exec/check.hpp"
#include "tools/exec/process/process_tool.hpp"
#include "tools/exec/repl/repl_tools.hpp"
#include "tools/exec/shell.hpp"

namespace adze {
namespace {

// A worker has one turn, and what it started ends with that.
template <class Owner>
class EndsWithWorker final : public Extension {
 public:
  explicit EndsWithWorker(const std::shared_ptr<Owner>& owner) : owner_(owner) {}

  void after_turn(AgentContext& agent) override {
    if (const auto owner = agent.is_worker() ? owner_.lock() : nullptr) owner->dismiss(agent.name);
  }

 private:
  std::weak_ptr<Owner> owner_;
};

template <class Owner>
std::function<void()> stopper(const std::weak_ptr<Owner>& owner, const std::string& id) {
  return [owner, id] {
    if (const auto held = owner.lock()) held->stop(id);
  };
}

std::optional<Error> worker_failure(const TurnResult& turn, const Limits& limits) {
  switch (turn.status) {
    case Status::success: return std::nullopt;
    case Status::error: return Error{Code::failed, "The worker failed: " + turn.text};
    case Status::max_steps:
      return Error{Code::limit, fmt::format("The worker stopped unfinished after {}. Its changes stay. Give the rest "
                                            "to another, with a higher maxSteps.",
                                            counted(turn.steps, "step"))};
    case Status::max_cost:
      return Error{Code::limit, "The worker stopped unfinished at the session's limit on cost. Its changes stay."};
    case Status::max_seconds:
      return Error{Code::timeout, fmt::format("The worker stopped unfinished after {} s. Its changes stay. Split the "
                                              "rest into smaller tasks.",
                                              std::chrono::duration<double>(*limits.time).count())};
    case Status::cancelled: break;
  }
  return Error{Code::cancelled, "The worker was interrupted. Its changes stay."};
}

class RuntimeWorkers final : public WorkerSource {
 public:
  explicit RuntimeWorkers(Runtime& runtime) : runtime_(runtime) {}

  Result<std::shared_ptr<Model>> model_named(const std::string& name, const Cancel& cancel) override {
    return runtime_.model_named(name, cancel);
  }

  // The parent's limit on time reaches the worker through the token of the parent's turn.
  Result<Work> hire(const std::string& name, std::shared_ptr<Model> model, const Assignment& assignment,
                    const CallContext& parent) override {
    const Settings& settings = runtime_.settings;
    const double usual_steps = settings.number("subagent.max_steps").value_or(0);
    const Limits limits{.steps = assignment.max_steps.value_or(static_cast<int>(usual_steps)),
                        .cost_usd = runtime_.agent->limits().cost_usd,
                        .time = from_seconds(settings.number("subagent.max_seconds").value_or(0))};
    const std::shared_ptr<Agent> worker = TRY(runtime_.make_worker(name, std::move(model)));
    return [worker, limits, task = assignment.task, call_id = parent.call_id()](const Cancel& cancel) {
      worker->context().emit(event::WorkerStarted{call_id, task});
      const TurnResult turn = worker->run_turn(Message{.text = task}, limits, cancel);
      worker->context().emit(event::WorkerEnded{turn.status == Status::success});
      return WorkerReport{.answer = turn.status == Status::error ? "" : turn.text,
                          .failure = worker_failure(turn, limits),
                          .usage = worker->context().meter->total(),
                          .steps = turn.steps,
                          .calls = turn.calls};
    };
  }

 private:
  Runtime& runtime_;
};

// One for the session, so that all its commands see the same private /tmp.
std::shared_ptr<const Launcher> make_launcher(const Runtime& runtime) {
  using enum Confinement::Level;
  const Settings& settings = runtime.settings;
  SandboxSettings sandbox{.writable = settings.texts("sandbox.writable")};
  if (const std::string& level = settings.text("sandbox.level"); !level.empty()) {
    sandbox.level = level == "off" ? off : level == "workspace" ? workspace : read_only;
  }
  if (!settings.get("sandbox.network").is_null()) sandbox.network = settings.flag("sandbox.network");
  return std::make_shared<Launcher>(runtime.workspace, std::move(sandbox));
}

// For output that reaches the model by another way than a result.
std::function<void(std::string&)> key_censor(const Settings& settings) {
  return [passed = settings.texts("shell.pass_env")](std::string& text) { hide_keys_in(text, keys_to_hide(passed)); };
}

void add_check(Runtime& runtime, const std::shared_ptr<const Launcher>& launcher) {
  const Settings& settings = runtime.settings;
  if (trim(settings.text("check.command")).empty() || runtime.options.kind != SessionKind::conversation) return;
  const auto check = std::make_shared<Check>(
      Check::Options{settings.text("check.command"), static_cast<int>(settings.number("check.rounds").value_or(0)),
                     settings.number("check.timeout_seconds").value_or(0), key_censor(settings)},
      runtime.workspace, launcher, *runtime.gate);
  runtime.extensions.push_back(check);
  runtime.check_outcome = [check] { return check->outcome(); };
}

void add_commands(Runtime& runtime, const std::shared_ptr<const Launcher>& launcher) {
  const auto table = std::make_shared<ProcessTable>(key_censor(runtime.settings));
  runtime.tools.add(shell_tool(launcher, table, runtime.settings.number("shell.foreground_seconds").value_or(0)));
  runtime.tools.add(process_tool(launcher, table));
  runtime.extensions.push_back(std::make_shared<EndsWithWorker<ProcessTable>>(table));
  runtime.job_lists.emplace_back([weak = std::weak_ptr(table)] {
    std::vector<BackgroundJob> jobs;
    if (const auto held = weak.lock()) {
      for (auto& [id, command] : held->running())
        jobs.push_back({id, "process", std::move(command), stopper(weak, id)});
    }
    return jobs;
  });
}

void add_repls(Runtime& runtime, const std::shared_ptr<const Launcher>& launcher) {
  const auto repl_of = [&](Repl::Finder finder) {
    auto repl = std::make_shared<Repl>(launcher, std::move(finder));
    runtime.extensions.push_back(std::make_shared<EndsWithWorker<Repl>>(repl));
    return repl;
  };
  const auto python_finder = [root = runtime.workspace.root()] { return find_python(root); };
  if (const auto python = python_finder()) {
    runtime.tools.add(pykernel_tool(repl_of(python_finder)));
  } else {
    runtime.tools.add_absent("pykernel", python.error().message);
  }
  if (const auto javascript = find_javascript()) {
    runtime.tools.add(bun_repl_tool(repl_of(find_javascript), *javascript));
  } else {
    runtime.tools.add_absent("bun_repl", javascript.error().message);
  }
}

void add_workers(Runtime& runtime) {
  const auto timer = std::make_shared<CallTimer>();
  const auto pool = std::make_shared<WorkerPool>(std::make_unique<RuntimeWorkers>(runtime), timer);
  Tool tool = subagent_tool(pool);
  tool.loaded_in = Mode::orchestrate;
  tool.deferred = runtime.starting_mode() != tool.loaded_in;
  runtime.tools.add(std::move(tool));
  runtime.extensions.push_back(timer);
  runtime.prompt_sections.emplace_back([](bool worker) { return worker ? prompt_text("app/prompts/worker.md") : ""; });
  runtime.job_lists.emplace_back([weak = std::weak_ptr(pool)] {
    std::vector<BackgroundJob> jobs;
    if (const auto held = weak.lock()) {
      for (auto& [name, task] : held->in_background())
        jobs.push_back({name, "worker", std::move(task), stopper(weak, name)});
    }
    return jobs;
  });
}

}  // namespace

Result<> wire_compute(Runtime& runtime) {
  const std::shared_ptr<const Launcher> launcher = make_launcher(runtime);
  add_commands(runtime, launcher);
  add_check(runtime, launcher);
  add_repls(runtime, launcher);
  add_workers(runtime);
  runtime.tools.add(todo_tool());
  if (runtime.host.attended()) {
    runtime.tools.add(ask_tool());
  } else {
    runtime.tools.add_absent("ask", "Nobody can answer here. Choose what seems best, and say what you chose.");
  }
  return {};
}

}  // namespace adze

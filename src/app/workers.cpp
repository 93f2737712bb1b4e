#include "app/workers.hpp"

#include "app/wiring.hpp"
#include "app/workplace.hpp"
#include "base/bytes.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "extensions/checkpoints.hpp"
#include "tools/agent/changed_files.hpp"
#include "workspace/names.hpp"
#include "workspace/worktrees/worktrees.hpp"

namespace adze {
namespace {

std::optional<Error> worker_failure(const TurnResult& turn, const Limits& limits, bool isolated) {
  const std::string_view kept = isolated ? "" : " Its changes stay.";
  switch (turn.status) {
    case Status::success: return std::nullopt;
    case Status::error: return Error{Code::failed, "The worker failed: " + turn.text};
    case Status::max_steps:
      return Error{
          Code::limit,
          fmt::format("The worker stopped unfinished after {}.{} Give the rest to another, with a higher maxSteps.",
                      counted(turn.steps, "step"), kept)};
    case Status::max_cost:
      return Error{Code::limit, fmt::format("The worker stopped unfinished at the session's limit on cost.{}", kept)};
    case Status::max_seconds:
      return Error{Code::timeout,
                   fmt::format("The worker stopped unfinished after {} s.{} Split the rest into smaller tasks.",
                               std::chrono::duration<double>(limits.time.value_or(Millis(0))).count(), kept)};
    case Status::cancelled: break;
  }
  return Error{Code::cancelled, fmt::format("The worker was interrupted.{}", kept)};
}

// An isolated worker's copy of the repository.
class Copy {
 public:
  Copy(Runtime& runtime, worktrees::Worktrees all, worktrees::InUse tree)
      : runtime_(runtime), all_(std::move(all)), tree_(std::move(tree)) {}
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  // It is kept only if a worker has been in it and its work was not merged.
  ~Copy() {
    tree_.lock.close();
    if (keep_) return;
    if (const auto removed = all_.remove(tree_, {}); !removed) runtime_.notify(removed.error().message);
  }

  const Path& path() const { return tree_.path; }
  void keep() { keep_ = true; }

  // `report.changed` comes with the paths that the worker's file tools wrote, which count even where git ignores them.
  void merge_into_parent(WorkerReport& report, const Cancel& cancel) {
    const Path& workspace = runtime_.workspace().root();
    const auto name_of = [&](const std::string& path) {
      return (all_.checkout() / path).lexically_relative(workspace).native();
    };
    std::vector<std::string> written;
    for (const std::string& name : report.changed) {
      const Path path = (workspace / name).lexically_normal();
      if (is_within(path, all_.checkout())) written.push_back(path.lexically_relative(all_.checkout()));
    }
    const auto cover = [&](std::span<const std::string> paths) -> Result<std::shared_ptr<void>> {
      std::vector<std::string> names;
      for (const std::string& path : paths) {
        if (runtime_.folders().holder_of(all_.checkout() / path) != nullptr) names.push_back(name_of(path));
      }
      const auto& checkpoints = runtime_.lead->place->checkpoints;
      return checkpoints ? checkpoints->cover(names, "subagent", cancel) : nullptr;
    };

    Result<worktrees::Merged> merged = fail(Code::failed, "It did not finish.");
    if (!report.failure && runtime_.gate->mode() == Mode::plan)
      merged = fail(Code::denied, "Plan mode changes no file.");
    if (!report.failure && runtime_.gate->mode() != Mode::plan) merged = all_.merge(tree_, written, cover, cancel);
    const auto names_of = [&](std::vector<std::string> paths) {
      std::ranges::transform(paths, paths.begin(), name_of);
      return paths;
    };
    report.changed = names_of(merged ? merged->changed : all_.changed(tree_, cancel).value_or(written));
    keep_ = !merged || !merged->conflicts.empty();
    report.merged = !keep_;
    if (!keep_) return;
    report.worktree = tree_.name;
    const std::string why = merged ? fmt::format("It conflicts with your files in {}.",
                                                 excerpt(join(names_of(merged->conflicts), ", "), 1000))
                                   : merged.error().message;
    report.remark = fmt::format(
        "Nothing was merged. {} Its work is kept in the worktree {}, which `adze worktrees` shows the user.", why,
        tree_.name);
  }

 private:
  Runtime& runtime_;
  const worktrees::Worktrees all_;
  worktrees::InUse tree_;
  bool keep_ = false;
};

struct Worker {
  std::unique_ptr<Copy> copy;
  std::unique_ptr<Scope> scope;  // after the copy, so that its processes end before that is removed
  std::shared_ptr<ChangedFiles> changed;
  Limits limits;

  WorkerReport work(const Assignment& assignment, const std::string& call_id, const Cancel& cancel) {
    if (copy) copy->keep();
    Agent& agent = *scope->agent;
    agent.context().emit(event::WorkerStarted{call_id, assignment.title});
    const TurnResult turn = agent.run_turn(Message{.text = assignment.task}, limits, cancel);
    Host& host = agent.context().host;
    const std::string name = scope->name;
    WorkerReport report{.answer = turn.status == Status::error ? "" : turn.text,
                        .failure = worker_failure(turn, limits, copy != nullptr),
                        .usage = agent.context().meter->total(),
                        .steps = turn.steps,
                        .calls = turn.calls,
                        .changed = changed->names()};
    scope.reset();
    if (copy) copy->merge_into_parent(report, cancel);
    copy.reset();
    std::ranges::transform(report.changed, report.changed.begin(), escaped_name);
    const std::string remark = report.failure ? report.failure->message + ' ' + report.remark
                               : report.merged == true && !report.changed.empty()
                                   ? "It worked in a copy, which is merged."
                                   : report.remark;
    host.on_event({name, event::WorkerEnded{!report.failure && report.merged != false, report.answer, report.changed,
                                            std::string(trim(remark))}});
    return report;
  }
};

class RuntimeWorkers final : public WorkerSource {
 public:
  explicit RuntimeWorkers(Runtime& runtime) : runtime_(runtime) {}

  // The parent's limit on time reaches the worker through the token of the parent's turn.
  Result<Work> hire(const std::string& name, const Assignment& assignment, std::shared_ptr<WorkerTiming> timing,
                    std::shared_ptr<Inbox> inbox, const CallContext& parent) override {
    const Cancel& cancel = parent.cancel();
    const Profile profile = TRY(worker_profile(assignment));
    auto model = TRY(assignment.model.empty() ? runtime_.model_for_file(profile.model, cancel)
                                              : runtime_.model_named(assignment.model, cancel));
    const Settings& settings = runtime_.settings;
    const auto worker = std::make_shared<Worker>();
    worker->limits = {.steps = assignment.max_steps.value_or(profile.max_steps.value_or(
                          static_cast<int>(settings.number("subagent.max_steps").value_or(0)))),
                      .cost_usd = runtime_.agent().limits().cost_usd,
                      .time = from_seconds(settings.number("subagent.max_seconds").value_or(0))};

    std::shared_ptr<Workplace> place = runtime_.lead->place;
    if (profile.isolated) {
      worktrees::Worktrees all = TRY(worktrees::Worktrees::of(runtime_.workspace().root()));
      worktrees::InUse tree = TRY(all.copy(fmt::format("{}-{}", name, random_hex(6)), cancel));
      worker->copy = std::make_unique<Copy>(runtime_, std::move(all), std::move(tree));
      place = TRY(workplace_in_copy(runtime_, worker->copy->path()));
    }
    Scope& scope = *(worker->scope = std::make_unique<Scope>(runtime_, std::move(place)));
    scope.parent = runtime_.lead.get();
    scope.name = name;
    scope.profile = profile;
    TRY(wire(scope));
    // The merge finds out by itself what commands changed in a copy.
    worker->changed = std::make_shared<ChangedFiles>(profile.isolated ? nullptr : &scope.folders());
    scope.extensions.insert(scope.extensions.end(), {worker->changed, call_timer(timing)});
    TRY(start_agent(scope,
                    {.host = runtime_.host,
                     .tools = scope.tools,
                     .model = timed_model(std::move(model), std::move(timing)),
                     .meter = std::make_shared<Meter>(runtime_.agent().context().meter),
                     .inbox = std::move(inbox)},
                    open_worker_log(runtime_.session_path, runtime_.workspace().root(), name)));
    return [worker, assignment, call_id = parent.call_id()](const Cancel& token) {
      return worker->work(assignment, call_id, token);
    };
  }

 private:
  Result<Profile> worker_profile(const Assignment& assignment) const {
    const bool usual = assignment.agent.empty() ||
                       (assignment.agent == "general-purpose" && runtime_.agents.find(assignment.agent) == nullptr);
    Profile profile = usual ? Profile() : TRY(runtime_.profile_named(assignment.agent));
    const Profile& parent = runtime_.lead->profile;
    profile.answers_to = Profile::AnswersTo::parent;
    profile.isolated = profile.isolated || assignment.isolated;
    profile.plans_only = profile.plans_only || parent.plans_only;
    profile.prompt = std::string(trim(fmt::format(
        "{}\n\n{}", prompt_text(profile.isolated ? "app/prompts/isolated_worker.md" : "app/prompts/worker.md"),
        profile.prompt)));
    profile.has_tool = [own = profile.has_tool](const Tool& tool) {
      return tool.name != "ask" && tool.name != "subagent" && (!own || own(tool));
    };
    profile.forbids = [own = profile.forbids, inherited = parent.forbids](std::string_view tool,
                                                                          const Effects& effects) {
      auto reason = own ? own(tool, effects) : std::nullopt;
      return reason || !inherited ? reason : inherited(tool, effects);
    };
    return profile;
  }

  Runtime& runtime_;
};

}  // namespace

std::unique_ptr<WorkerSource> worker_source(Runtime& runtime) { return std::make_unique<RuntimeWorkers>(runtime); }

}  // namespace adze

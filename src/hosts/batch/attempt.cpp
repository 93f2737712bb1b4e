#include "hosts/batch/attempt.hpp"

#include "app/assemble.hpp"
#include "base/bytes.hpp"
#include "base/time.hpp"
#include "hosts/batch/checkout.hpp"
#include "hosts/batch/plan.hpp"
#include "hosts/batch/scratch.hpp"
#include "hosts/batch/shared_number.hpp"
#include "hosts/headless/headless.hpp"
#include "hosts/headless/reporter.hpp"
#include "os/disk.hpp"
#include "tools/exec/check.hpp"
#include "tools/exec/launcher.hpp"

namespace adze::batch {
namespace {

// Takes the events of a run into a file.
class EventFile final : public Console {
 public:
  EventFile(os::Fd file, Cancel cancel) : file_(std::move(file)), cancel_(std::move(cancel)) {}
  Result<> print(std::string_view text) override { return os::write_all(file_.get(), fmt::format("{}\n", text)); }
  void tell(std::string_view /*text*/) override {}  // each notice is an event too
  bool confirm(std::string_view /*question*/) override { return false; }
  std::optional<std::string> read_line(std::string_view /*question*/, const Cancel& /*until*/) override {
    return std::nullopt;
  }
  Cancel cancel() override { return cancel_; }

 private:
  os::Fd file_;
  Cancel cancel_;
};

// Ties an item to the others: they share a budget, and all wait when the provider has throttled one.
class Neighbour final : public Extension, public Host {
 public:
  Neighbour(const Attempt& attempt, Reporter& reporter)
      : attempt_(attempt), reporter_(reporter), booked_(attempt.meter->total().cost_usd.value_or(0)) {}

  void meet(const Model& model) {
    const Lock lock(mutex_);
    pause_ = os::cache_folder() / "batch" / ("pause-" + content_hash(model.provider() + '/' + model.name()));
  }

  void on_event(const Event& event) override {
    if (const auto* retry = std::get_if<event::Retry>(&event.body); retry != nullptr && retry->throttled) {
      const double until = now() + std::chrono::duration<double>(retry->delay).count();
      (void)change_shared_number(pause(), [&](double known) { return std::max(known, until); });
    }
    reporter_.on_event(event);
  }

  Approval approve(const ApprovalRequest& request, const Cancel& cancel) override {
    return reporter_.approve(request, cancel);
  }

  Result<> before_request(AgentContext& /*agent*/, const Cancel& cancel) override {
    TRY(book());
    if (attempt_.budget.most && shared_number(attempt_.budget.ledger) >= *attempt_.budget.most) {
      over_budget = true;
      return fail(Code::limit, "The batch has reached --max-cost.");
    }
    // The bound is for a clock that was set back.
    const double seconds = std::min(shared_number(pause()) - now(), 600.0);
    if (seconds > 0 && !sleep_until(after(from_seconds(seconds)), cancel)) return cancelled();
    return {};
  }

  Result<> book() {
    const Lock lock(mutex_);
    const double cost = attempt_.meter->total().cost_usd.value_or(0);
    const double more = cost - std::exchange(booked_, cost);
    if (!attempt_.budget.most || more == 0) return {};
    return change_shared_number(attempt_.budget.ledger, [&](double spent) { return spent + more; });
  }

  std::atomic<bool> over_budget = false;

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  }

  Path pause() const {
    const Lock lock(mutex_);
    return pause_;
  }

  const Attempt& attempt_;
  Reporter& reporter_;
  mutable Mutex mutex_;
  double booked_ GUARDED_BY(mutex_);
  Path pause_ GUARDED_BY(mutex_);  // holds the time until which no request is sent
};

Options options_for(const Attempt& attempt, const Path& workspace) {
  Options options = attempt.invocation.options;
  options.workspace = workspace;
  options.session = {SessionChoice::Which::none};
  options.meter = attempt.meter;
  options.scripted = true;
  options.confirm = [agreed = attempt.invocation.has("yes")](std::string_view) { return agreed; };
  // The checkout is thrown away, and no item is to learn from another.
  options.overrides.insert(options.overrides.begin(),
                           {{"policy.mode", "auto"}, {"undo.enabled", false}, {"memory.enabled", false}});
  for (const auto& [key, setting] : settings_of_keys) {
    if (attempt.keys.contains(key)) options.overrides.emplace_back(setting, at(attempt.keys, key));
  }
  return options;
}

Result<Limits> limits_for(const Attempt& attempt) {
  Limits limits = TRY(limits_from(attempt.invocation));
  limits.steps = static_cast<int>(integer_at(attempt.keys, "max_steps", limits.steps.value_or(headless_steps)));
  if (const auto seconds = number_at(attempt.keys, "max_seconds")) limits.time = from_seconds(*seconds);
  if (const auto cost = number_at(attempt.keys, "max_cost"))
    limits.cost_usd = cost;  // the meter has the earlier attempts too
  return limits;
}

// Gives what went wrong, or nothing.
Result<std::string> run_step(Runtime& runtime, const char* key, const Json& keys, const Cancel& cancel) {
  if (trim(text_at(keys, key)).empty()) return "";
  const ToolCall call{key, key};
  const CallContext context(runtime.agent().context(), call, runtime.gate->mode(), cancel);
  const double seconds = runtime.settings.number("check.timeout_seconds").value_or(0);
  const ToolResult ran = TRY(run_users_command(*runtime.lead->place->launcher, text_at(keys, key), seconds, context,
                                               std::bind_front(&Runtime::hide_keys, &runtime)));
  const std::string trouble = trouble_with(ran);
  return trouble.empty() ? "" : std::string(trim(fmt::format("`{}` failed: {}.\n{}", key, trouble, ran.text)));
}

// After the model's turn.
Result<> judge(const Attempt& attempt, Runtime& runtime, const Checkout& checkout, const TurnResult& turn,
               Json& result) {
  const Cancel& cancel = attempt.cancel;
  for (const auto& list : runtime.job_lists) {
    for (const BackgroundJob& job : list()) {
      if (job.stop) job.stop();
    }
  }
  const Path patch = attempt.out / "change.patch";
  const std::string caveat = TRY(checkout.write_patch(patch, cancel));
  std::string reason = turn.status == Status::error ? turn.text : fmt::format("It reached {}.", name_of(turn.status));
  runtime.environment->add({{"ADZE_ANSWER", replace_all(head_of(turn.text, 65536), std::string(1, '\0'), "")}});
  if (turn.status == Status::success) reason = TRY(run_step(runtime, "verify", attempt.keys, cancel));
  result["status"] = !reason.empty() ? "failed" : os::file_size(patch) > 0 ? "passed" : "unchanged";
  result["reason"] = reason.empty() ? caveat : reason;
  return {};
}

}  // namespace

Result<> make_attempt(const Attempt& attempt, Json& result) {
  const Cancel& cancel = attempt.cancel;
  for (const char* name : {"change.patch", "events.jsonl"})
    TRY(os::replace_file(attempt.out / name, "", os::Durable::no));
  const Scratch scratch = TRY(Scratch::in(os::cache_folder() / "batch"));
  // Later attempts start from the same commit, wherever its branch has gone since.
  const std::string ref =
      at(result, "commit").is_string() ? text_at(result, "commit") : attempt.keys.value("ref", "HEAD");
  Checkout checkout = TRY(Checkout::of(text_at(attempt.keys, "repo"), ref, scratch.path(), cancel));
  result["commit"] = checkout.commit();

  Invocation as_json = attempt.invocation;
  as_json.flags["json"] = {};
  EventFile events(TRY(os::open_to_append(attempt.out / "events.jsonl")), cancel);
  Reporter reporter(as_json, events, [] {});
  const auto neighbour = std::make_shared<Neighbour>(attempt, reporter);
  Options options = options_for(attempt, checkout.folder());
  options.extensions.push_back(neighbour);
  auto runtime = TRY(assemble(std::move(options), *neighbour, cancel));
  AgentContext& agent = runtime->agent().context();
  neighbour->meet(*agent.model);
  reporter.begin(session_fields(*runtime));
  for (const auto& [name, value] : members_of(at(attempt.keys, "vars")))
    runtime->environment->add({{variable_name(name), text_of(value)}});

  if (const std::string trouble = TRY(run_step(*runtime, "setup", attempt.keys, cancel)); !trouble.empty())
    return fail(Code::failed, "{}", trouble);
  TRY(checkout.start_here(attempt.keys.contains("setup"), cancel));
  const TurnResult turn =
      runtime->agent().run_turn(Message{.text = text_at(attempt.keys, "prompt")}, TRY(limits_for(attempt)), cancel);
  result["text"] = turn.text;
  result["steps"] = integer_at(result, "steps") + turn.steps;
  TRY(neighbour->book());
  if (neighbour->over_budget) return fail(Code::limit, "The batch has reached --max-cost.");
  TRY(judge(attempt, *runtime, checkout, turn, result));

  const Usage usage = agent.meter->total();
  const Json check = runtime->check ? runtime->check->outcome() : Json();
  runtime.reset();
  TRY(reporter.end(turn, usage, "", check));
  if (turn.model_failure && turn.model_failure != ModelError::Kind::declined &&
      turn.model_failure != ModelError::Kind::overflow)
    return fail(Code::failed, "{}", turn.text);
  return {};
}

}  // namespace adze::batch

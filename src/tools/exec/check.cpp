#include "tools/exec/check.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/run.hpp"

namespace adze {
namespace {

constexpr std::size_t check_output_bytes = 6000;

}  // namespace

Result<> Check::before_turn(AgentContext& agent, const Message* /*prompt*/, const Cancel& /*cancel*/) {
  if (!agent.profile.leads()) return {};
  const std::string text =
      fmt::format("[When you have answered, the user's check `{}` is run, and must pass.]", options_.command);
  const auto tells_it = [&](const auto& message) { return message->topic == "check" && message->text == text; };
  if (std::ranges::none_of(agent.transcript->request().messages, tells_it)) {
    agent.inbox->post({.role = Role::notice, .text = text, .topic = "check"}, Inbox::Urgency::quiet);
  }
  runs_ = failures_ = 0;
  exit_code_.reset();
  passed_ = false;
  const Lock lock(mutex_);
  tool_changed_files_ = false;
  files_before_commands_.reset();
  looked_with_.clear();
  return {};
}

Result<> Check::before_run(const CallView& view) {
  if (!view.effects.may_change_files() || view.effects.guarded || view.effects.danger == Danger::observing) return {};
  const Lock lock(mutex_);
  if (!tool_changed_files_ && !files_before_commands_) {
    files_before_commands_.emplace(folders_, view.context.cancel());
  }
  return {};
}

void Check::after_call(const CallView& view, ToolResult& result) {
  const Lock lock(mutex_);
  if (result.ok() && !view.effects.may_change_files() && std::ranges::count(looked_with_, view.call.name) == 0) {
    looked_with_.push_back(view.call.name);
  }
  // A plan is no work that a check could judge.
  if (!view.effects.guarded || list_at(result.data, "changed").empty() || view.context.mode() == Mode::plan) return;
  tool_changed_files_ = true;
}

bool Check::take_whether_files_changed(const Cancel& cancel) {
  const Lock lock(mutex_);
  auto before = std::exchange(files_before_commands_, std::nullopt);
  return std::exchange(tool_changed_files_, false) || (before && !before->take(cancel).empty());
}

Result<ToolResult> Check::run(AgentContext& agent, const ToolCall& call, const Cancel& cancel) const {
  const auto watched = options_.watch("check: " + options_.command, cancel);
  return run_users_command(*launcher_, options_.command, options_.timeout_seconds, {agent, call, mode_(), cancel},
                           options_.censor);
}

Result<ToolResult> run_users_command(const Launcher& launcher, const std::string& command, double seconds,
                                     const CallContext& context, const std::function<void(std::string&)>& censor) {
  const Cancel& cancel = context.cancel();
  // One pipe keeps the two streams in the order in which they were written.
  const Launch launch = TRY(launcher.prepare({.command = "exec 2>&1; " + command}, context));
  const os::RunOptions options{.timeout = from_seconds(seconds),
                               .on_output = [&](std::string_view bytes) { context.progress(bytes); }};
  const os::Finished finished = TRY(os::run(TRY(launch.command(cancel)), options, cancel));
  if (finished.cancelled) return cancelled();
  std::string output = to_utf8(finished.out + finished.err);
  censor(output);
  const std::string_view end = tail_of(trim(output), check_output_bytes);
  return ToolResult{.text = (end.size() < trim(output).size() ? "…" : "") + std::string(end),
                    .data = {{"exit_code", finished.exit_code}, {"timed_out", finished.timed_out}, {"stdout", end}}};
}

Result<Objection> Check::before_stop(AgentContext& agent, const std::string& /*answer*/, const Cancel& cancel) {
  if (!agent.profile.leads()) return std::nullopt;
  const bool changed = take_whether_files_changed(cancel);
  const bool attended = agent.host.attended();
  if (attended && !changed && (runs_ == 0 || passed_)) return std::nullopt;

  // A screen shows it as it shows a call. A program that reads the events must not take it for one of the model's.
  const ToolCall call{"check_" + random_hex(12), "check", dump({{"command", options_.command}})};
  const std::string subject = excerpt(options_.command, 200);
  if (attended) {
    agent.emit(event::CallStarted{call});
    agent.emit(event::CallRunning{call.id, subject});
  }
  const auto started = Clock::now();
  const auto ran = run(agent, call, cancel);
  const auto result = std::make_shared<const ToolResult>(ran ? *ran : ToolResult::from(ran.error()));
  if (attended) agent.emit(event::CallFinished{call, subject, result, since(started)});
  if (!ran) return fail(ran.error().code, "The check could not run. {}", ran.error().message);

  ++runs_;
  exit_code_ = integer_at(result->data, "exit_code");
  const bool timed_out = flag_at(result->data, "timed_out");
  passed_ = exit_code_ == 0 && !timed_out;
  const std::string how = timed_out ? fmt::format("timed out after {} s", options_.timeout_seconds)
                                    : fmt::format("failed with exit code {}", *exit_code_);
  if (!attended) agent.notify(passed_ ? "The check passed." : fmt::format("The check {}.", how));
  if (passed_) return std::nullopt;
  if (++failures_ > options_.rounds) {
    return fail(Code::failed, "The check `{}` {}, after {}.{}{}", subject, how, counted(runs_, "run"),
                result->text.empty() ? "" : "\n", tail_of(result->text, 1000));
  }
  const Lock lock(mutex_);
  if (changed) looked_with_.clear();
  // Left to choose, a small model makes the same search again, and never gets to the edit.
  if (!changed) agent.must_call = MustCall{.except = looked_with_};
  return fmt::format("The user's check `{}` {}.\n{}{}{}", options_.command, how, result->text,
                     result->text.empty() ? "" : "\n",
                     changed || runs_ > 1 ? "Fix the cause, not the check."
                                          : "You have changed no file. Fix the cause, not the check, with a call.");
}

Json Check::outcome() const {
  return {{"passed", passed_}, {"exit_code", exit_code_ ? Json(*exit_code_) : Json()}, {"runs", runs_}};
}

}  // namespace adze

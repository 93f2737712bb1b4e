#include "extensions/hooks.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "extensions/hook_changes.hpp"
#include "os/run.hpp"

namespace adze {
namespace {

constexpr int most_refused_stops = 3;

Result<std::string> hook_event_named(const std::string& name) {
  const std::vector<std::string> events = {"SessionStart", "UserPromptSubmit", "PreToolUse",
                                           "PostToolUse",  "PreCompact",       "Stop"};
  const auto found = std::ranges::find(events, ascii_lower(name), ascii_lower);
  if (found != events.end()) return *found;
  return fail(Code::invalid_arguments, "A hook's `event` is one of {}, not `{}`.", join(events, ", "),
              excerpt(name, 60));
}

// A tool's other name counts only where it is spelled out, or `search` would find grep by `local.search`.
bool hook_matches(const RE2& matcher, const Tool& tool) {
  const auto spelled_out = [&](std::string_view alias) {
    const std::string name(alias.substr(0, alias.find(':')));
    return matcher.pattern().contains(name.substr(0, name.find('.'))) && RE2::FullMatch(name, matcher);
  };
  return RE2::PartialMatch(tool.name, matcher) || std::ranges::any_of(tool.aliases, spelled_out);
}

void tell_model(AgentContext& agent, std::string_view event, std::string_view text) {
  if (trim(text).empty()) return;
  agent.inbox->post_notice(fmt::format("[From the user's {} hook]\n{}", event, trim(text)), Inbox::Urgency::quiet);
}

}  // namespace

Result<std::shared_ptr<Hooks>> Hooks::from(const Json& tables, const Workspace& workspace) {
  auto made = std::make_shared<Hooks>(workspace);
  for (const Json& table : list_of(tables)) {
    for (const auto& [key, value] : members_of(table)) {
      const bool seconds = key == "timeout_seconds";
      if (seconds ? value.is_number() && value > 0 : value.is_string()) continue;
      return fail(Code::invalid_arguments, "A hook's `{}` must be {}, not {}.", key,
                  seconds ? "a number above 0" : "a string", excerpt(dump(value), 60));
    }
    const std::string& pattern = text_at(table, "matcher");
    const Hook& hook = made->hooks_.emplace_back(
        Hook{TRY(hook_event_named(text_at(table, "event"))),
             std::make_shared<const RE2>(pattern == "*" ? "" : pattern, RE2::Quiet), text_at(table, "command"),
             from_seconds(number_at(table, "timeout_seconds").value_or(30))});
    if (!hook.matcher->ok())
      return fail(Code::invalid_arguments, "A hook's `matcher` is no regex: {}.", hook.matcher->error());
    if (trim(hook.command).empty()) return fail(Code::invalid_arguments, "A {} hook has no `command`.", hook.event);
  }
  return made;
}

std::vector<const Hooks::Hook*> Hooks::hooks_for(std::string_view event, const Tool* tool) const {
  std::vector<const Hook*> found;
  for (const Hook& hook : hooks_) {
    if (hook.event == event && (tool == nullptr || hook_matches(*hook.matcher, *tool))) found.push_back(&hook);
  }
  return found;
}

Hooks::Verdicts Hooks::run(const std::vector<const Hook*>& hooks, Json input, const Notify& notify,
                           const Cancel& cancel) const {
  Verdicts verdicts;
  if (hooks.empty()) return verdicts;
  {
    const std::scoped_lock lock(mutex_);
    input.update(
        {{"hook_event_name", hooks.front()->event}, {"session_id", session_id_}, {"cwd", workspace_.root().native()}});
  }
  const std::string text = dump(input) + '\n';
  for (const Hook* hook : hooks) {
    const os::Command command{.arguments = {"bash", "-c", "--", hook->command}, .folder_fd = workspace_.folder().fd()};
    const auto finished = os::run(command, {.input = text, .timeout = hook->timeout, .keep_bytes = 6000}, cancel);
    if (cancel.stop_requested()) break;
    if (finished && !finished->timed_out && finished->exit_code == 0) {
      verdicts.output += finished->out;
    } else if (finished && !finished->timed_out && finished->exit_code == 2) {
      const std::string_view words = trim(trim(finished->err).empty() ? finished->out : finished->err);
      verdicts.objection = fmt::format("{}{}", verdicts.objection ? *verdicts.objection + '\n' : "",
                                       words.empty() ? "It gave no reason." : words);
    } else {
      const std::string what = !finished ? finished.error().message
                               : finished->timed_out
                                   ? "it timed out"
                                   : fmt::format("exit code {}. {}", finished->exit_code, excerpt(finished->err, 300));
      notify(fmt::format("The {} hook `{}` failed: {}", hook->event, excerpt(hook->command, 60), what));
    }
  }
  return verdicts;
}

Hooks::Verdicts Hooks::run_for_turn(std::string_view event, Json input, AgentContext& agent, const Cancel& cancel) {
  // Here, since a resumed session can be compacted before its first turn.
  if (!agent.is_worker()) {
    std::string id = agent.transcript->session_id();
    const std::scoped_lock lock(mutex_);
    session_id_ = std::move(id);
  }
  return run(hooks_for(event), std::move(input), [&](std::string text) { agent.notify(std::move(text)); }, cancel);
}

Hooks::Verdicts Hooks::run_for_call(const std::vector<const Hook*>& hooks, Json input, const CallView& view) const {
  input.update({{"tool_name", view.tool->name}, {"tool_input", view.arguments}});
  if (view.context.is_worker()) input["agent"] = view.context.agent_name();
  return run(
      hooks, std::move(input), [&](std::string text) { view.context.notify(std::move(text)); }, view.context.cancel());
}

Result<> Hooks::before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) {
  if (agent.is_worker()) return {};
  refused_stops_ = 0;
  if (!std::exchange(started_, true)) {
    const bool resumed = !agent.transcript->request().messages.empty();
    const Verdicts start = run_for_turn("SessionStart", {{"source", resumed ? "resume" : "startup"}}, agent, cancel);
    tell_model(agent, "SessionStart", start.output + start.objection.value_or(""));
  }
  if (prompt == nullptr) return {};
  const Verdicts submit = run_for_turn("UserPromptSubmit", {{"prompt", prompt->text}}, agent, cancel);
  if (submit.objection) return fail(Code::denied, "A hook refused the prompt: {}", *submit.objection);
  if (cancel.stop_requested()) return cancelled();
  tell_model(agent, "UserPromptSubmit", submit.output);
  return {};
}

Result<std::optional<Json>> Hooks::before_call(const CallView& view) {
  const auto hooks = hooks_for("PreToolUse", view.tool);
  if (hooks.empty()) return std::nullopt;
  const Verdicts verdicts = run_for_call(hooks, Json::object(), view);
  if (verdicts.objection) return fail(Code::denied, "A hook of the user's refused this call: {}", *verdicts.objection);
  return std::nullopt;
}

// Gives the files that a hook after this call is watched on: those that it wrote, and the latest that others used.
std::vector<std::string> Hooks::note_files(const Effects& effects) {
  constexpr std::size_t most_kept = 32;
  if (hooks_.empty()) return {};
  const std::scoped_lock lock(mutex_);
  if (recent_files_.size() > most_kept) recent_files_.erase(recent_files_.begin(), recent_files_.end() - most_kept);
  for (const auto* paths : {&effects.reads, &effects.writes}) {
    for (const std::string& path : *paths) {
      std::erase(recent_files_, path);
      recent_files_.push_back(path);
    }
  }
  return recent_files_;
}

void Hooks::after_call(const CallView& view, ToolResult& result) {
  if (!view.ran || view.context.cancel().stop_requested()) return;
  const std::vector<std::string> at_stake = note_files(view.effects);
  const auto hooks = hooks_for("PostToolUse", view.tool);
  if (hooks.empty()) return;
  const HookChanges changes(workspace_, view.context.transcript(), at_stake);
  const Verdicts verdicts = run_for_call(hooks, {{"tool_response", to_json(result)}}, view);
  if (const std::string diff = changes.accept(); !diff.empty()) {
    result.text += "\n\nA hook of the user's then made this change:\n" + diff;
    result.diff += diff;
  }
  if (verdicts.objection)
    result.text += "\n\nThe call was made, but a hook of the user's objects. Mend this:\n" + *verdicts.objection;
  result.text = to_utf8(std::move(result.text));
}

Result<Objection> Hooks::before_stop(AgentContext& agent, const std::string& answer, const Cancel& cancel) {
  if (agent.is_worker()) return std::nullopt;
  const Verdicts verdicts = run_for_turn(
      "Stop", {{"stop_hook_active", refused_stops_ > 0}, {"last_assistant_message", answer}}, agent, cancel);
  if (cancel.stop_requested()) return cancelled();
  if (!verdicts.objection) return std::nullopt;
  if (++refused_stops_ <= most_refused_stops)
    return "A hook of the user's says that the work is not done:\n" + *verdicts.objection;
  agent.notify("The Stop hook still objects after three tries: " + excerpt(*verdicts.objection, 300));
  return std::nullopt;
}

// It cannot be refused: a session that may not compact could not go on.
Result<> Hooks::before_compaction(AgentContext& agent, bool automatic, const Cancel& cancel) {
  const Verdicts verdicts = run_for_turn("PreCompact", {{"trigger", automatic ? "auto" : "manual"}}, agent, cancel);
  if (verdicts.objection) agent.notify("The PreCompact hook says: " + excerpt(*verdicts.objection, 300));
  return cancel.stop_requested() ? cancelled() : Result<>();
}

}  // namespace adze

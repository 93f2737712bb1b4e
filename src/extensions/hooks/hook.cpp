#include "extensions/hooks/hook.hpp"

#include "base/bounded_output.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

std::string within_hook_limit(std::string_view text) {
  BoundedOutput kept(6000);
  kept.append(text);
  return to_utf8(std::move(kept).take());
}

std::string reason_or_none(std::string_view reason) {
  return trim(reason).empty() ? "It gave no reason." : within_hook_limit(trim(reason));
}

// Other JSON is only what the hook has to tell the model.
bool is_hook_answer(const Json& json) {
  constexpr std::array keys = {"decision", "continue", "systemMessage", "hookSpecificOutput", "suppressOutput"};
  return json.is_object() &&
         (json.empty() || std::ranges::any_of(keys, [&](const char* key) { return json.contains(key); }));
}

HookVerdict verdict_in(const Json& answer) {
  const Json& specific = at(answer, "hookSpecificOutput");
  HookVerdict verdict{.context = within_hook_limit(text_at(specific, "additionalContext")),
                      .updated_input = at(specific, "updatedInput")};
  const std::string decision = ascii_lower(text_at(answer, "decision"));
  const std::string permission = ascii_lower(text_at(specific, "permissionDecision"));
  if (decision == "block" || decision == "deny") verdict.objection = reason_or_none(text_at(answer, "reason"));
  if (permission == "deny") verdict.objection = reason_or_none(text_at(specific, "permissionDecisionReason"));
  if (permission == "ask" || permission == "defer")
    verdict.question = reason_or_none(text_at(specific, "permissionDecisionReason"));
  if (!flag_at(answer, "continue", true)) verdict.stop = reason_or_none(text_at(answer, "stopReason"));
  if (!text_at(answer, "systemMessage").empty())
    verdict.notices.push_back(within_hook_limit(text_at(answer, "systemMessage")));
  return verdict;
}

}  // namespace

Result<std::string> hook_event_named(std::string_view name) {
  const std::vector<std::string> events = {"SessionStart",       "UserPromptSubmit", "PreToolUse", "PostToolUse",
                                           "PostToolUseFailure", "PreCompact",       "Stop",       "SubagentStop",
                                           "Notification",       "SessionEnd"};
  const auto found = std::ranges::find(events, ascii_lower(name), ascii_lower);
  if (found != events.end()) return *found;
  return fail(Code::invalid_arguments, "A hook's `event` is one of {}, not `{}`.", join(events, ", "),
              excerpt(name, 60));
}

bool is_about_calls(std::string_view event) { return event.contains("ToolUse"); }

HookVerdict HookVerdict::of(const Hook& hook, const Result<os::Finished>& finished) {
  const bool ended = finished && !finished->timed_out;
  if (ended && finished->exit_code == 2)
    return {.objection = reason_or_none(trim(finished->err).empty() ? finished->out : finished->err)};
  const Json answer =
      ended && trim(without_mark(finished->out)).starts_with('{') ? parse_json(finished->out).value_or(Json()) : Json();
  HookVerdict verdict = is_hook_answer(answer) ? verdict_in(answer) : HookVerdict();
  if (ended && finished->exit_code == 0) {
    if (!is_hook_answer(answer)) verdict.output = within_hook_limit(finished->out);
    return verdict;
  }
  const std::string what = !finished ? finished.error().message
                           : !ended  ? "it timed out"
                                    : fmt::format("exit code {}. {}", finished->exit_code, excerpt(finished->err, 300));
  verdict.notices.push_back(fmt::format("The {} hook `{}` failed: {}", hook.event, excerpt(hook.command, 60), what));
  return verdict;
}

void HookVerdict::add(HookVerdict other) {
  if (other.objection) objection = objection ? fmt::format("{}\n{}", *objection, *other.objection) : *other.objection;
  if (!question) question = std::move(other.question);
  if (!stop) stop = std::move(other.stop);
  output += other.output;
  context += (context.empty() || other.context.empty() ? "" : "\n") + other.context;
  std::ranges::move(other.notices, std::back_inserter(notices));
}

}  // namespace adze

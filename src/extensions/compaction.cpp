#include "extensions/compaction.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "core/request_reply.hpp"
#include "extensions/compaction_plan.hpp"
#include "extensions/digest.hpp"
#include "extensions/truncation.hpp"

namespace adze {
namespace {

// Shares of the window, in percent.
constexpr std::int64_t nearly_full_share = 80;
constexpr std::int64_t tail_share = 20;
constexpr std::int64_t record_share = 60;
constexpr std::int64_t summary_share = 8;
constexpr std::int64_t worth_a_summary_share = 3;

// What the provider's own overflow has shown of the window: an object of `model` and `tokens`.
constexpr const char* seen_window = "seen-window";
// The window that the last run went by, in the same form.
constexpr const char* last_window = "last-window";

std::int64_t noted_window(const AgentContext& agent, const char* key, std::int64_t otherwise) {
  const Json noted = agent.transcript->state(key);
  return text_at(noted, "model") == agent.model->name() ? integer_at(noted, "tokens", otherwise) : otherwise;
}

std::int64_t usable_window(const AgentContext& agent, std::int64_t window) {
  return std::min(window, noted_window(agent, seen_window, window));
}

bool has_had_a_reply(const AgentContext& agent) { return agent.meter->total().input_tokens > 0; }

std::string checklist_of(const Transcript& transcript) {
  const Json items = transcript.state("todo");
  std::string text;
  for (const Json& item : list_of(items))
    text += fmt::format("\n- [{}] {}", text_at(item, "status"), text_at(item, "text"));
  return text.empty() ? "" : "\n\nYour checklist:" + text;
}

// The model's summary or, where it gives none, a mechanical one. `whole` is the weight that fills the window.
Result<std::string> summarise(AgentContext& agent, const CompactionPlan& plan, std::int64_t whole,
                              std::string_view focus, const Cancel& cancel) {
  const auto wanted = static_cast<std::size_t>(
      std::clamp<std::int64_t>(std::min(whole * summary_share / 100, plan.droppable() / 3), 200, 12'000));
  Request request{.prefix = std::make_shared<const Prefix>(
                      Prefix{prompt_text("extensions/prompts/compaction.md", {{"words", std::to_string(wanted / 7)}})}),
                  .purpose = Purpose::compaction,
                  .session_id = agent.transcript->session_id()};
  auto record_bytes = static_cast<std::size_t>(std::max<std::int64_t>(whole * record_share / 100, 2000));
  for (int too_long = 0, overflows = 0; overflows < 3;) {
    const std::string record = digest_of(plan.summarised, record_bytes);
    std::string text = fmt::format("<record>\n{}</record>\n\nWrite the notes now.", record);
    if (!focus.empty()) text += fmt::format(" The user asks that they focus on: {}", focus);
    if (too_long > 0) text += " Your last notes were far too long. Keep to the limit.";
    request.messages = {std::make_shared<const Message>(Message{.text = to_utf8(std::move(text))})};

    const auto reply = request_reply(agent, *agent.model, request, cancel);
    if (cancel.stop_requested()) return cancelled();
    if (!reply && reply.error().needs_less()) {
      record_bytes = record.size() / 2;
      ++overflows;
      continue;
    }
    const std::string_view summary = reply ? trim(reply->message.text) : "";
    if (summary.empty()) {
      agent.notify(fmt::format("A plain digest stands in for the summary. {}",
                               reply ? "The model wrote none." : reply.error().message));
      break;
    }
    if (summary.size() <= std::max(wanted, record.size() / 2)) return std::string(summary);
    if (++too_long == 3) {
      return fail(
          Code::limit,
          "Compaction gains nothing: the model's summaries are about as long as what they replace. The history is "
          "unchanged. Go on with another model, or in a new session.");
    }
  }
  return digest_of(plan.summarised, wanted);
}

Message summary_notice(const AgentContext& agent, const CompactionPlan& plan, std::string_view summary,
                       std::int64_t whole) {
  std::string text = fmt::format("[Earlier work was compacted into these notes.]\n\n{}", summary);
  text += checklist_of(*agent.transcript);
  const auto room = static_cast<std::size_t>(std::min({whole / 50, plan.droppable() / 10, std::int64_t{3000}}));
  if (const std::string index = index_of_calls(plan.summarised, room);
      !index.empty() && can_page_results(agent.tools)) {
    text += "\n\nread_tool_result still has the results of earlier calls, such as:\n" + index;
  }
  return {.role = Role::notice, .text = std::move(text)};
}

// A tool stays loaded when the result that loaded it goes.
void keep_loaded_tools(Transcript& transcript, const Messages& leaving) {
  Prefix prefix = *transcript.request().prefix;
  const std::size_t before = prefix.tools.size();
  for (const auto& message : leaving) {
    for (const ToolSpec& tool : message->loaded_tools) {
      if (std::ranges::count(prefix.tools, tool.name, &ToolSpec::name) == 0) prefix.tools.push_back(tool);
    }
  }
  if (prefix.tools.size() > before) transcript.set_prefix(std::move(prefix));
}

}  // namespace

Result<> Compaction::compact_now(AgentContext& agent, std::string_view focus, const Cancel& cancel) const {
  return compact(agent, Cause::asked, focus, cancel);
}

Result<> Compaction::before_request(AgentContext& agent, const Cancel& cancel) {
  if (agent.transcript->state(compaction_wanted) == true) {
    agent.transcript->set_state(compaction_wanted, false);
    // The model asked for it and can do without.
    if (const auto done = compact(agent, Cause::asked, "", cancel); !done) agent.notify(done.error().message);
  }
  note_window(agent);
  return automatic_ && is_nearly_full(agent) ? compact(agent, Cause::nearly_full, "", cancel) : Result<>();
}

void Compaction::note_window(AgentContext& agent) const {
  if (window_is_set_ || !agent.model || !has_had_a_reply(agent)) return;
  agent.transcript->set_state(last_window, {{"model", agent.model->name()}, {"tokens", agent.model->window()}});
}

// A server tells its window only once a reply is under way, and a resumed session must not be compacted on a guess.
bool Compaction::is_nearly_full(const AgentContext& agent) const {
  std::int64_t window = agent.model->window();
  if (!window_is_set_ && !has_had_a_reply(agent)) window = std::max(window, noted_window(agent, last_window, 0));
  return agent.transcript->context_tokens() * 100 >= usable_window(agent, window) * nearly_full_share;
}

Result<bool> Compaction::recover(AgentContext& agent, const ModelError& error, const Cancel& cancel) {
  if (!automatic_ || !error.needs_less()) return false;
  agent.trial.reset();
  const std::int64_t refused = agent.transcript->context_tokens();
  const auto done = compact(agent, Cause::overflow, "", cancel);
  if (!done) return fail(done.error().code, "{} {}", error.message, done.error().message);
  // The next compaction should come before the next overflow. Below this size, something else must have been wrong.
  if (refused >= 4096 && error.kind == ModelError::Kind::overflow)
    agent.transcript->set_state(seen_window, {{"model", agent.model->name()}, {"tokens", refused}});
  return true;
}

Result<> Compaction::compact(AgentContext& agent, Cause cause, std::string_view focus, const Cancel& cancel) const {
  Transcript& transcript = *agent.transcript;
  const Request now = transcript.request();
  if (!agent.model || !now.prefix) return fail(Code::limit, "There is nothing to compact yet.");
  const std::int64_t tokens_before = transcript.context_tokens();
  const std::int64_t weight_before = weight_of(now.messages);
  const auto weight_for = [&](std::int64_t tokens) {
    return std::min(tokens, std::int64_t{1} << 30) * 1'000'000 / transcript.tokens_for(1'000'000);
  };
  const std::int64_t window = usable_window(agent, agent.model->window());
  const std::int64_t whole = weight_for(cause == Cause::overflow ? std::min(window, tokens_before) : window);

  // The tail may have a third of what the prefix and the kept messages leave free.
  const std::int64_t fixed = std::max<std::int64_t>(weight_for(tokens_before) - weight_before, 0) +
                             weight_of(plan_compaction(now.messages, 0, false).kept);
  std::int64_t tail = std::clamp((whole * nearly_full_share / 100 - fixed) / 3, whole / 50, whole * tail_share / 100);
  if (cause != Cause::nearly_full) tail = std::min(tail, weight_before / 4);
  const CompactionPlan plan =
      plan_compaction(now.messages, tail, cause == Cause::nearly_full, can_page_results(agent.tools));

  const bool worth_a_summary =
      plan.droppable() > (cause == Cause::nearly_full ? whole * worth_a_summary_share / 100 : 0);
  Messages after = worth_a_summary ? plan.kept : plan.summarised;
  if (!worth_a_summary && weight_of(after) + weight_of(plan.tail) >= weight_before) {
    // The window is filled by what must stay. Whether that still fits is for the provider to say.
    if (cause == Cause::nearly_full) return {};
    return fail(Code::limit, "There is nothing to compact: only the instructions and the latest request are left.");
  }
  TRY(announce_(agent, cause != Cause::asked, cancel));
  if (worth_a_summary) {
    const std::string summary = TRY(summarise(agent, plan, whole, focus, cancel));
    after.push_back(std::make_shared<const Message>(summary_notice(agent, plan, summary, whole)));
  }
  after.insert(after.end(), plan.tail.begin(), plan.tail.end());
  if (weight_of(after) >= weight_before) {
    return fail(
        Code::limit,
        "Compaction gains nothing here, so the history is unchanged. Go on with a larger window, or in a new session.");
  }

  keep_loaded_tools(transcript, plan.summarised);
  transcript.rewrite("compaction", after);
  agent.emit(event::Compaction{tokens_before, transcript.context_tokens()});
  return {};
}

}  // namespace adze

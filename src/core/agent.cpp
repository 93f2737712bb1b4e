#include "core/agent.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "core/request_reply.hpp"

namespace adze {

std::string_view name_of(Status status) {
  constexpr std::array names = {"success", "error", "max_steps", "max_cost", "max_seconds", "cancelled"};
  return names[std::to_underlying(status)];
}

Agent::Agent(AgentContext context, Gate& gate, Extensions extensions, std::function<std::string()> system)
    : context_(std::move(context)),
      extensions_(std::move(extensions)),
      system_(std::move(system)),
      dispatcher_(context_, gate, extensions_) {}

TurnResult Agent::run_turn(std::optional<Message> prompt, const Limits& limits, const Cancel& cancel) {
  const CancelScope scope(cancel, limits.time ? after(*limits.time) : never);
  limits_ = limits;
  if (const auto most = context_.profile.max_steps) limits_.steps = std::min(*most, limits.steps.value_or(*most));
  context_.must_call.reset();
  TurnResult turn;
  open_conversation();
  Result<> outcome = begin_turn(prompt ? &*prompt : nullptr, scope.token());
  if (outcome) {
    deliver_inbox();
    if (prompt) context_.transcript->add(std::move(*prompt));
    outcome = loop(turn, limits_, scope.token());
  }
  if (!outcome && scope.token().stop_requested()) {
    turn.status = cancel.stop_requested() ? Status::cancelled : Status::max_seconds;
    context_.transcript->add({.role = Role::notice, .text = "[The turn was interrupted here.]"});
  } else if (!outcome) {
    turn.status = Status::error;
    turn.text = outcome.error().message;
  }
  end_turn();
  return turn;
}

Result<> Agent::loop(TurnResult& turn, const Limits& limits, const Cancel& cancel) {
  const auto at_a_limit = [&] {
    if (limits.steps && turn.steps >= *limits.steps) turn.status = Status::max_steps;
    if (limits.cost_usd && context_.meter->session_total().cost_usd >= limits.cost_usd) turn.status = Status::max_cost;
    return turn.status != Status::success;
  };
  while (!cancel.stop_requested()) {
    if (at_a_limit()) return {};
    deliver_inbox();
    for (const auto& extension : extensions_) TRY(extension->before_request(context_, cancel));
    if (at_a_limit()) return {};  // a compaction costs too

    ++turn.steps;
    Step step = TRY(take_step(turn, cancel));
    turn.cut_off = step.cut_off;
    turn.calls += static_cast<int>(step.calls.size());
    const bool objected = !cancel.stop_requested() && TRY(review(step));
    turn.text = std::move(step.text);
    if (step.calls.empty() && !objected && TRY(may_stop(turn.text, cancel))) return {};
  }
  return cancelled();
}

Result<Step> Agent::take_step(TurnResult& turn, const Cancel& cancel) {
  Reply reply = TRY(next_reply(turn, cancel));
  context_.must_call.reset();
  const Usage usage = reply.usage;
  Step step{.text = reply.message.text, .cut_off = reply.cut_off};
  step.calls = context_.transcript->add_reply(std::move(reply));
  context_.transcript->account_for(context_.meter->total());
  context_.emit(event::UsageReport{usage, context_.meter->total(), context_.transcript->context_tokens(),
                                   context_.model->window()});
  const auto started = Clock::now();
  if (!step.calls.empty()) step.results = dispatcher_.run(step.calls, cancel, Dispatcher::Keep::for_the_model);
  step.elapsed = since(started);
  return step;
}

Result<bool> Agent::review(Step& step) {
  for (const auto& extension : extensions_) {
    if (Objection objection = TRY(extension->after_step(context_, step))) {
      context_.inbox->post_notice(std::move(*objection), Inbox::Urgency::quiet);
      return true;
    }
  }
  return false;
}

Result<bool> Agent::may_stop(const std::string& answer, const Cancel& cancel) {
  Inbox& inbox = *context_.inbox;
  if (context_.host.attended() ? inbox.wants_step() : inbox.wait(cancel)) return false;
  if (cancel.stop_requested()) return cancelled();
  for (const auto& extension : extensions_) {
    if (auto objection = TRY(extension->before_stop(context_, answer, cancel))) {
      inbox.post_notice(std::move(*objection), Inbox::Urgency::quiet);
      return false;
    }
  }
  return true;
}

Result<Reply> Agent::next_reply(TurnResult& turn, const Cancel& cancel) {
  constexpr int most_recoveries = 8;
  context_.trial.reset();
  for (int recoveries = 0;; ++recoveries) {
    auto reply = stream_reply(cancel);
    if (reply && context_.trial) std::exchange(context_.trial, std::nullopt)->keep();
    if (reply) return std::move(*reply);
    if (cancel.stop_requested()) return cancelled();
    bool mended = false;
    for (const auto& extension : recoveries < most_recoveries ? extensions_ : Extensions()) {
      if (!mended) mended = TRY(extension->recover(context_, reply.error(), cancel));
    }
    if (!mended) turn.model_failure = reply.error().kind;
    if (!mended) return fail(Code::failed, "{}", reply.error().message);
    context_.emit(event::Retry{recoveries + 1, Millis(0), reply.error().message});
  }
}

ModelResult<Reply> Agent::stream_reply(const Cancel& cancel) {
  Request request = context_.transcript->request();
  request.purpose = context_.profile.leads() ? Purpose::turn : Purpose::worker;
  request.must_call = context_.must_call;
  if (context_.trial) request.messages = context_.trial->messages;
  std::string shown;
  const auto on_delta = [&](Delta kind, std::string_view text) {
    if (kind == Delta::reasoning) {
      context_.emit(event::ReasoningDelta{std::string(text)});
    } else {
      shown += text;
      context_.emit(event::TextDelta{std::string(text)});
    }
  };
  context_.emit(event::RequestStarted{});
  auto reply = request_reply(context_, *context_.model, request, cancel, on_delta, [&] { shown.clear(); });
  // The person has read this much, and may answer it.
  if (!reply && cancel.stop_requested() && !shown.empty()) {
    context_.transcript->add({.role = Role::assistant, .text = std::move(shown)});
  }
  return reply;
}

void Agent::open_conversation() {
  Transcript& transcript = *context_.transcript;
  transcript.close_open_calls();
  transcript.set_model(context_.model->provider() + "/" + context_.model->name());
  const auto logged = transcript.request().prefix;
  Toolbox::Tools tools = context_.tools.all();
  const bool some_deferred = std::erase_if(tools, [](const auto& tool) { return tool->deferred; }) > 0;
  // A resume keeps its logged tools, unless it was given a closed set of others, which the model could never load.
  if (logged && (some_deferred || std::ranges::equal(logged->tools, tools, {}, &ToolSpec::name, &Tool::name))) return;
  Prefix prefix{logged ? logged->system : system_()};
  for (const auto& tool : tools) prefix.tools.push_back(tool->spec());
  transcript.set_prefix(std::move(prefix));
}

void Agent::deliver_inbox() {
  for (Message& message : context_.inbox->take()) {
    event::Delivered delivered{message.role, message.text};
    context_.transcript->add(std::move(message));
    context_.emit(std::move(delivered));
  }
}

Result<> Agent::begin_turn(const Message* prompt, const Cancel& cancel) {
  for (const auto& extension : extensions_) TRY(extension->before_turn(context_, prompt, cancel));
  return {};
}

void Agent::end_turn() {
  for (const auto& extension : extensions_) extension->after_turn(context_);
  context_.transcript->account_for(context_.meter->total());
  if (const auto synced = context_.transcript->sync(); !synced) context_.notify(synced.error().message);
}

}  // namespace adze

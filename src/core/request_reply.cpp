#include "core/request_reply.hpp"

#include <algorithm>

namespace adze {
namespace {

// Half a second, doubling each time, less up to a quarter so that workers do not all come back at once.
Millis back_off(int attempt, int most_doublings) {
  const int full = 500 << std::min(attempt - 1, most_doublings);
  return Millis(full - Clock::now().time_since_epoch().count() % (full / 4));
}

}  // namespace

ModelResult<Reply> request_reply(AgentContext& agent, Model& model, const Request& request, const Cancel& cancel,
                                 const OnDelta& on_delta, const std::function<void()>& on_retry) {
  using Kind = ModelError::Kind;
  // With nobody watching, a wait longer than this would look like a hang.
  constexpr auto longest_unattended_wait = std::chrono::minutes(10);
  const OnDelta ignore = [](Delta, std::string_view) {};
  for (int attempt = 1, counted = 0, overloads = 0;; ++attempt) {
    auto reply = model.stream(request, on_delta ? on_delta : ignore, cancel);
    agent.meter->add(reply ? reply->usage : reply.error().usage);
    if (reply && !reply->remark.empty()) agent.notify(reply->remark);
    if (reply || !reply.error().may_pass()) return reply;
    const ModelError& error = reply.error();
    // Only a step of the agent itself streams its words, and only that has a fallback.
    if (error.kind == Kind::overloaded && ++overloads == 3 && agent.has_fallback && on_delta) return reply;
    const bool lasts = error.kind != Kind::retryable;
    const Millis delay = error.retry_after.value_or(back_off(attempt, lasts ? 6 : 4));
    const bool patient = error.kind == Kind::throttled && agent.host.attended();
    const int most_retries = lasts && !error.retry_after ? 2 * max_model_retries : max_model_retries;
    if (!patient && (++counted > most_retries || delay > longest_unattended_wait)) return reply;
    if (on_retry) on_retry();
    agent.emit(event::Retry{attempt, delay, error.message, lasts});
    const Millis wait = attempt > max_model_retries ? std::max(delay, Millis(1000)) : delay;
    if (!sleep_until(after(wait), cancel)) return std::unexpected(ModelError{Kind::cancelled, "Cancelled."});
  }
}

}  // namespace adze

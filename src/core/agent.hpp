// The loop: project a request, stream the reply, dispatch its calls, and again until the model has answered.
#pragma once

#include "core/dispatcher.hpp"

namespace adze {

// For one turn; the cost is that of the whole session's run, workers included.
struct Limits {
  std::optional<int> steps;
  std::optional<double> cost_usd;
  std::optional<Millis> time;
};

enum class Status : std::uint8_t { success, error, max_steps, max_cost, max_seconds, cancelled };
std::string_view name_of(Status status);

struct TurnResult {
  Status status = Status::success;
  std::string text;  // the last reply, or the error
  int steps = 0;
  int calls = 0;
  std::optional<ModelError::Kind> model_failure;  // when the error is that of a request
  bool cut_off = false;                           // the last reply was, by the limit on output
};

// One turn at a time. While it runs, other threads reach the agent through its inbox and its token.
class Agent {
 public:
  // `system` gives the system prompt. It is asked once, and only when the log holds none.
  Agent(AgentContext context, Gate& gate, Extensions extensions, std::function<std::string()> system);

  AgentContext& context() { return context_; }
  Dispatcher& dispatcher() { return dispatcher_; }
  // Those of the latest turn, for its calls to pass on to workers.
  const Limits& limits() const { return limits_; }

  // Without a prompt it answers what the inbox holds. Where nobody attends, it also waits for what the inbox expects.
  TurnResult run_turn(std::optional<Message> prompt, const Limits& limits, const Cancel& cancel);

  // A turn without a model, in which the host makes the calls.
  Result<> begin_turn(const Message* prompt, const Cancel& cancel);
  void end_turn();

 private:
  Result<> loop(TurnResult& turn, const Limits& limits, const Cancel& cancel);
  void open_conversation();
  void deliver_inbox();
  Result<Step> take_step(TurnResult& turn, const Cancel& cancel);
  Result<bool> review(Step& step);
  Result<Reply> next_reply(TurnResult& turn, const Cancel& cancel);
  ModelResult<Reply> stream_reply(const Cancel& cancel);
  Result<bool> may_stop(const std::string& answer, const Cancel& cancel);

  AgentContext context_;
  Extensions extensions_;
  std::function<std::string()> system_;
  Dispatcher dispatcher_;
  Limits limits_;
};

}  // namespace adze

// The calls that an MCP client has sent and that have no result yet. Thread-safe.
//
// They overlap, but none overtakes an earlier change of a file, and no change overtakes an earlier read. A client does
// not say where its turns end, so a turn is a run of calls without a long pause: that is what `adze undo` takes back.
#pragma once

#include "base/mutex.hpp"
#include "core/agent.hpp"

namespace adze {

class OpenCalls {
 public:
  // The call is open while this lives.
  using Ticket = std::shared_ptr<const std::uint64_t>;

  OpenCalls(Agent& agent, Millis pause, Cancel session) : agent_(agent), pause_(pause), session_(std::move(session)) {}
  OpenCalls(const OpenCalls&) = delete;
  OpenCalls& operator=(const OpenCalls&) = delete;
  ~OpenCalls();

  Ticket enter(Lane lane);
  // Waits until the call may run, inside a turn.
  Result<> admit(const Ticket& ticket, const Cancel& cancel);

 private:
  bool must_wait(std::uint64_t number) const REQUIRES(mutex_);
  void end_turns(const Cancel& leaving);

  Agent& agent_;
  const Millis pause_;
  const Cancel session_;

  Mutex turn_mutex_;  // held while a turn begins or ends, which may take long; taken before `mutex_`
  std::atomic<bool> in_turn_ = false;

  Mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::uint64_t, Lane> open_ GUARDED_BY(mutex_);
  std::uint64_t entered_ GUARDED_BY(mutex_) = 0;

  std::jthread ender_;
};

}  // namespace adze

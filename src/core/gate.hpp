// The stage that each call passes before it runs: policy, review, approval. One for a session and all its workers.
// Thread-safe.
#pragma once

#include <atomic>
#include <condition_variable>

#include "base/mutex.hpp"
#include "core/context.hpp"

namespace adze {

class Gate {
 public:
  // Gives nothing when a model finds the call to be what the user asked for, and else the reason for caution.
  using Reviewer = std::function<std::optional<std::string>(const ApprovalRequest&, const Cancel&)>;

  // Without a reviewer, a review becomes a question.
  Gate(Policy& policy, Mode mode, Reviewer reviewer = {})
      : policy_(policy), reviewer_(std::move(reviewer)), mode_(mode) {}

  Mode mode() const { return mode_; }
  // Binds each agent from its next call on.
  void set_mode(Mode mode) { mode_ = mode; }

  Decision decide(const AgentContext& agent, std::string_view tool, const Effects& effects) const;
  // `denied`, `approval_required` or `cancelled`, unless the call may run. `call` has its final name and arguments.
  Result<> admit(AgentContext& agent, const ToolCall& call, const Prepared& prepared, const Cancel& cancel);

  // For a question that belongs to no call, such as one about a host. True for a yes.
  bool put_to_person(Host& host, const ApprovalRequest& request, const Cancel& cancel);

 private:
  // Questions come one at a time. Null after a cancellation.
  std::shared_ptr<void> take_turn(const Cancel& cancel);
  void keep_grants(const Approval& approval, Host& host);
  Result<> ask(AgentContext& agent, const ApprovalRequest& request, const Cancel& cancel);

  Policy& policy_;
  Reviewer reviewer_;
  std::atomic<Mode> mode_;

  Mutex mutex_;
  std::condition_variable_any answered_;
  bool asking_ GUARDED_BY(mutex_) = false;
};

}  // namespace adze

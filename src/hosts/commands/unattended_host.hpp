// The host for runs that nobody attends.
#pragma once

#include "app/assemble.hpp"
#include "base/mutex.hpp"
#include "hosts/commands/command.hpp"

namespace adze {

class UnattendedHost : public Host {
 public:
  UnattendedHost(const Invocation& invocation, Console& console)
      : console_(console),
        auto_approve_(invocation.has("auto-approve")),
        fail_on_refusal_(invocation.has("fail-on-refusal")) {}

  void on_event(const Event& event) override {
    if (const auto* notice = std::get_if<event::Notice>(&event.body)) console_.tell(notice->text);
    note_pending(event);
    note_refusal(event);
  }

  Approval approve(const ApprovalRequest& request, const Cancel& /*cancel*/) override {
    return {auto_approve_ && !request.decision.needs_person ? Approval::Answer::yes : Approval::Answer::nobody};
  }

  // The ids of the actions that the run has left for a person.
  std::vector<std::string> pending() const {
    const Lock lock(pending_mutex_);
    return pending_;
  }

  // For a run that has otherwise gone well.
  int exit_code_when_done() const {
    if (!pending().empty()) return exit_code::pending;
    return fail_on_refusal_ && any_refused_ ? exit_code::refused : exit_code::done;
  }

 protected:
  // Gives the call, if the event tells of one that was refused.
  const event::CallFinished* note_refusal(const Event& event) {
    const auto* finished = std::get_if<event::CallFinished>(&event.body);
    const auto code = finished != nullptr ? finished->result->error : std::nullopt;
    if (code == Code::protected_path || code == Code::outside_workspace) any_refused_ = true;
    if (code != Code::denied && code != Code::approval_required) return nullptr;
    any_refused_ = true;
    return finished;
  }

  // Gives the id of the action, if the event tells of one.
  std::optional<std::string> note_pending(const Event& event) {
    const auto* finished = std::get_if<event::CallFinished>(&event.body);
    if (finished == nullptr || finished->result->error != Code::pending) return std::nullopt;
    const Lock lock(pending_mutex_);
    return pending_.emplace_back(text_at(finished->result->data, "id"));
  }

 private:
  Console& console_;
  bool auto_approve_;
  bool fail_on_refusal_;
  std::atomic<bool> any_refused_ = false;
  mutable Mutex pending_mutex_;
  std::vector<std::string> pending_ GUARDED_BY(pending_mutex_);
};

// For the tools and decisions that a person at the terminal would have. Nothing is called, so nobody is ever asked.
class AsIfAttended final : public UnattendedHost {
 public:
  using UnattendedHost::UnattendedHost;
  bool attended() const override { return true; }
};

// A runtime for looking at tools and decisions: it has no model, and records nothing.
inline Result<std::unique_ptr<Runtime>> assemble_to_inspect(const Invocation& invocation, Host& host) {
  Options options = invocation.options;
  options.kind = SessionKind::tools;
  options.session = {SessionChoice::Which::none};
  return assemble(std::move(options), host, {});
}

}  // namespace adze

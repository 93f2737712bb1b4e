#include "core/gate.hpp"
#include "os/debug_log.hpp"

#include <utility>

namespace adze {
namespace {

std::unexpected<Error> denial(const Decision& decision) { return fail(Code::denied, "{}", decision.reason); }

// Leaving the sandbox asks in place of a review. Where a flag may answer that, nobody would have looked at the command.
bool escapes_review(const Gate& gate, const AgentContext& agent, const ApprovalRequest& request) {
  Effects inside = request.effects;
  if (!inside.command || !std::exchange(inside.command->unsandboxed, false)) return false;
  return agent.model && !agent.host.attended() &&
         gate.decide(agent, request.call.name, inside).verdict == Verdict::review;
}

}  // namespace

Decision Gate::decide(const AgentContext& agent, std::string_view tool, const Effects& effects) const {
  const Profile& profile = agent.profile;
  if (auto reason = profile.forbids ? profile.forbids(tool, effects) : std::nullopt)
    return {Verdict::deny, std::move(*reason)};
  return policy_.decide(tool, effects, {profile.mode_under(mode_), agent.host.attended()});
}

Result<> Gate::admit(AgentContext& agent, const ToolCall& call, const Prepared& prepared, const Cancel& cancel) {
  Decision decision = decide(agent, call.name, prepared.effects);
  if (os::is_debugging()) {
    os::debug_log("policy", {{"agent", agent.name},
                             {"tool", call.name},
                             {"subject", prepared.subject},
                             {"decision", name_of(decision.verdict)},
                             {"reason", decision.reason}});
  }
  if (decision.verdict == Verdict::deny) return denial(decision);
  if (prepared.doomed) return std::unexpected(*prepared.doomed);
  if (decision.verdict == Verdict::allow) return {};

  ApprovalRequest request{.agent = agent.name,
                          .call = call,
                          .subject = prepared.subject,
                          .preview = prepared.preview.empty() ? prepared.subject : prepared.preview,
                          .effects = prepared.effects,
                          .decision = std::move(decision)};
  bool asks = request.decision.verdict == Verdict::ask;
  if (!asks || escapes_review(*this, agent, request)) {
    if (const auto caution = reviewer_ ? reviewer_(request, cancel) : "There is no model to review it.") {
      request.decision.verdict = Verdict::ask;
      request.decision.reason = "The review did not clear this call. " + *caution;
      request.decision.needs_person = true;
      asks = true;
    }
  }
  if (asks) TRY(ask(agent, request, cancel));
  // The mode may have changed during the wait.
  decision = decide(agent, call.name, prepared.effects);
  return decision.verdict == Verdict::deny ? denial(decision) : Result<>();
}

std::shared_ptr<void> Gate::take_turn(const Cancel& cancel) {
  Lock lock(mutex_);
  if (!answered_.wait(lock, cancel, [this]() REQUIRES(mutex_) { return !asking_; }) || cancel.stop_requested())
    return nullptr;
  asking_ = true;
  return {this, [](Gate* gate) {
            const Lock ending(gate->mutex_);
            gate->asking_ = false;
            gate->answered_.notify_all();
          }};
}

void Gate::keep_grants(const Approval& approval, Host& host) {
  for (const auto& rule : approval.scope == GrantScope::once ? std::vector<std::string>() : approval.rules) {
    if (const auto granted = policy_.grant(rule, approval.scope); !granted)
      host.on_event({"", event::Notice{granted.error().message}});
  }
}

bool Gate::put_to_person(Host& host, const ApprovalRequest& request, const Cancel& cancel) {
  const auto turn = host.attended() ? take_turn(cancel) : nullptr;
  const Approval approval = turn ? host.approve(request, cancel) : Approval();
  if (approval.answer != Approval::Answer::yes) return false;
  keep_grants(approval, host);
  return true;
}

Result<> Gate::ask(AgentContext& agent, const ApprovalRequest& request, const Cancel& cancel) {
  const auto turn = take_turn(cancel);
  if (!turn) return cancelled();
  // The answer to the question before may have settled this one.
  const Verdict now = decide(agent, request.call.name, request.effects).verdict;
  if (now == Verdict::allow || now == Verdict::deny) return {};

  if (agent.on_wait && agent.host.attended()) agent.on_wait(Wait::approval, request.call.name);
  const Approval approval = agent.host.approve(request, cancel);
  if (cancel.stop_requested()) return cancelled();
  if (approval.answer == Approval::Answer::nobody) {
    return fail(Code::approval_required,
                "{} Nobody is here to approve it. Do without it, or tell the user what you need.",
                request.decision.reason);
  }
  if (approval.answer == Approval::Answer::no) {
    return fail(Code::denied, "The user refused this call{}",
                approval.words.empty() ? ". Do not try another way to do the same." : " and says: " + approval.words);
  }
  keep_grants(approval, agent.host);
  return {};
}

}  // namespace adze

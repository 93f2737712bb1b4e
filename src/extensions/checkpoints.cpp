#include "extensions/checkpoints.hpp"

#include <atomic>

#include "base/text.hpp"
#include "core/attachments.hpp"
#include "workspace/undo/restore_news.hpp"

namespace adze {
namespace {

// A worker's calls come by here themselves.
bool needs_checkpoint(const Effects& effects) {
  const bool only_observes = effects.command && effects.danger == Danger::observing;
  return effects.may_change_files() && !effects.delegates && !only_observes;
}

class Checkpoints final : public Extension {
 public:
  Checkpoints(const Workspace& workspace, undo::RecordingOptions options)
      : workspace_(workspace), options_(std::move(options)) {}

  // An interrupted run does not wait for the background.
  ~Checkpoints() override {
    if (!turn_cancel_.stop_requested()) return;
    for (const auto& recording : finishing_) recording->abandon();
  }

  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override {
    if (agent.is_worker()) return {};
    if (agent.model) tell_of_restores(agent);
    const std::scoped_lock lock(mutex_);
    main_ = &agent;
    in_turn_ = true;
    turn_cancel_ = cancel;
    if (prompt != nullptr) title_ = excerpt(typed_part(prompt->text), 100);
    return {};
  }

  Result<> before_run(const CallView& view) override {
    if (!needs_checkpoint(view.effects)) return {};
    Result<> entered = enter(view);
    if (entered || entered.error().code == Code::cancelled) return entered;
    if (!view.effects.writes.empty()) {
      return fail(Code::unavailable,
                  "Nothing was changed, because the old content could not be saved for undo ({}). The user can make "
                  "room, or set undo.enabled = false.",
                  entered.error().message);
    }
    // Let a command run without a checkpoint: on a full disk, it may be the one that frees space.
    if (!warned_.exchange(true)) options_.notify("What commands do cannot be undone: " + entered.error().message);
    return {};
  }

  void after_call(const CallView& view, ToolResult& /*result*/) override {
    const std::scoped_lock lock(mutex_);
    const auto call = calls_.find(&view);
    if (call == calls_.end()) return;
    if (call->second) recording_->leave_call();
    calls_.erase(call);
    if (end_when_idle_ && calls_.empty()) end_recording();
  }

  // Workers share the main agent's turn. What one does after that has ended is a turn of its own.
  void after_turn(AgentContext& agent) override {
    const std::scoped_lock lock(mutex_);
    if (agent.is_worker() && in_turn_) return;
    in_turn_ = false;
    warned_ = false;
    end_when_idle_ = true;
    if (calls_.empty()) end_recording();
  }

 private:
  void tell_of_restores(AgentContext& agent) const {
    constexpr const char* key = "restores-known";
    const Json known = agent.transcript->state(key);
    undo::RestoreNews news = undo::restores_since(workspace_, known.is_number() ? known.get<std::int64_t>() : 0);
    if (news.text.empty()) return;
    // A conversation that is only starting has seen nothing that an undo could have changed.
    if (!agent.transcript->request().messages.empty()) {
      agent.transcript->add({.role = Role::notice, .text = std::move(news.text)});
    }
    agent.transcript->set_state(key, news.latest_us);
  }

  Result<> enter(const CallView& view) {
    std::unique_lock lock(mutex_);
    if (!recording_) recording_ = TRY(start_recording(view));
    // While the call is listed, the recording does not end.
    bool& entered = calls_[&view];
    undo::Recording& recording = *recording_;
    lock.unlock();
    TRY(recording.enter_call(view.effects.writes, view.context.cancel()));
    entered = true;
    return {};
  }

  Result<std::unique_ptr<undo::Recording>> start_recording(const CallView& view) const {
    auto recording = TRY(undo::Recording::start(workspace_, options_, view.context.cancel()));
    Transcript& transcript = main_ != nullptr ? *main_->transcript : view.context.transcript();
    undo::Turn turn{.session = transcript.session_id(), .title = title_.value_or(view.tool->name)};
    // The log is searched while the checkpoint is being taken.
    if (const auto prompts = title_ ? transcript.prompts() : std::vector<Transcript::Prompt>(); !prompts.empty()) {
      turn.prompt_id = prompts.back().entry_id;
    }
    TRY(recording->describe(turn));
    return recording;
  }

  void end_recording() {
    end_when_idle_ = false;
    if (!recording_) return;
    recording_->end();
    finishing_.push_back(std::move(recording_));
    std::erase_if(finishing_, [](const auto& recording) { return recording->is_done(); });
  }

  const Workspace& workspace_;
  const undo::RecordingOptions options_;
  std::atomic<bool> warned_ = false;

  std::mutex mutex_;
  AgentContext* main_ = nullptr;
  bool in_turn_ = false;
  bool end_when_idle_ = false;
  Cancel turn_cancel_;
  std::optional<std::string> title_;       // of the last prompt
  std::map<const CallView*, bool> calls_;  // true once the recording has let it in
  std::unique_ptr<undo::Recording> recording_;
  std::vector<std::unique_ptr<undo::Recording>> finishing_;
};

}  // namespace

std::shared_ptr<Extension> checkpoints(const Workspace& workspace, undo::RecordingOptions options) {
  return std::make_shared<Checkpoints>(workspace, std::move(options));
}

}  // namespace adze

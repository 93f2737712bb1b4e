#include "extensions/checkpoints.hpp"

#include <atomic>

#include "base/mutex.hpp"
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

}  // namespace

// An interrupted run does not wait for the background.
Checkpoints::~Checkpoints() {
  if (!turn_cancel_.stop_requested()) return;
  for (const auto& recording : finishing_) recording->abandon();
}

Result<> Checkpoints::before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) {
  if (!agent.profile.leads()) return {};
  if (agent.model) tell_of_restores(agent);
  const Lock lock(mutex_);
  transcript_ = agent.transcript.get();
  in_turn_ = true;
  turn_cancel_ = cancel;
  if (prompt != nullptr) title_ = excerpt(typed_part(prompt->text), 100);
  return {};
}

Result<> Checkpoints::before_request(AgentContext& /*agent*/, const Cancel& /*cancel*/) {
  const Lock lock(mutex_);
  has_requests_ = true;
  ++round_;
  return {};
}

Result<> Checkpoints::before_run(const CallView& view) {
  if (!needs_checkpoint(view.effects)) return {};
  if (const Lock lock(mutex_); transcript_ == nullptr && view.context.profile().leads())
    transcript_ = &view.context.transcript();
  const Effects& effects = view.effects;
  const std::string subject = effects.command ? effects.command->line : join(effects.writes, ", ");
  undo::Call call{
      .title = excerpt(subject.empty() ? view.tool->name : fmt::format("{}: {}", view.tool->name, subject), 100),
      .named = effects.writes,
      .runs_code = effects.tier != Tier::write || effects.writes.empty()};
  Result<> entered = enter(&view, std::move(call), view.tool->name, view.context.cancel());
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

void Checkpoints::after_call(const CallView& view, ToolResult& /*result*/) { leave(&view, false); }

// Workers share the main agent's turn. What one does after that has ended is a turn of its own.
void Checkpoints::after_turn(AgentContext& agent) {
  const Lock lock(mutex_);
  if (!agent.profile.leads() && in_turn_) return;
  in_turn_ = false;
  warned_ = has_requests_ = false;
  end_when_idle_ = true;
  if (changes_.empty()) end_recording();
}

Result<std::shared_ptr<void>> Checkpoints::cover(std::span<const std::string> names, const std::string& title,
                                                 const Cancel& cancel) {
  return token_for({.title = title, .named = {names.begin(), names.end()}, .runs_code = false}, cancel);
}

std::shared_ptr<void> Checkpoints::watch_child(const std::string& title, const Cancel& cancel) {
  if (const Lock lock(mutex_); !recording_) return nullptr;
  return token_for({.title = excerpt(title, 100)}, cancel).value_or(nullptr);
}

Result<std::shared_ptr<void>> Checkpoints::token_for(undo::Call call, const Cancel& cancel) {
  const std::string title = call.title;
  const auto identity = std::make_shared<char>();
  std::shared_ptr<void> token(identity.get(), [this, identity](void* change) { leave(change, true); });
  TRY(enter(identity.get(), std::move(call), title, cancel));
  return token;
}

void Checkpoints::tell_of_restores(AgentContext& agent) const {
  constexpr const char* key = "restores-known";
  const Json known = agent.transcript->state(key);
  undo::RestoreNews news = undo::restores_since(folders_.main(), known.is_number() ? known.get<std::int64_t>() : 0);
  if (news.text.empty()) return;
  // A conversation that is only starting has seen nothing that an undo could have changed.
  if (!agent.transcript->request().messages.empty())
    agent.transcript->add({.role = Role::notice, .text = std::move(news.text)});
  agent.transcript->set_state(key, news.latest_us);
}

Result<> Checkpoints::enter(const void* change, undo::Call call, const std::string& turn_title, const Cancel& cancel) {
  Lock lock(mutex_);
  if (!recording_) {
    recording_ = TRY(undo::TurnRecording::start(
        folders_, shelves_, options_, [&]() REQUIRES(mutex_) { return describe(turn_title); }, cancel));
  }
  if (!has_requests_ && changes_.empty()) ++round_;
  call.round = round_;
  call.id = ++calls_;
  // While the change is listed, the recording does not end.
  std::int64_t& entered = changes_[change];
  undo::TurnRecording& recording = *recording_;
  lock.unlock();
  TRY(recording.enter_call(call, cancel));
  entered = call.id;
  return {};
}

void Checkpoints::leave(const void* change, bool ends_turn) {
  Lock lock(mutex_);
  const auto listed = changes_.find(change);
  if (listed == changes_.end()) return;
  undo::TurnRecording& recording = *recording_;
  lock.unlock();
  if (listed->second != 0) recording.leave_call(listed->second, processes_run_ && processes_run_());
  lock.lock();
  changes_.erase(listed);
  end_when_idle_ = end_when_idle_ || (ends_turn && !in_turn_);
  if (end_when_idle_ && changes_.empty()) end_recording();
}

undo::Turn Checkpoints::describe(const std::string& title) const {
  if (transcript_ == nullptr) return {.title = title};
  const auto prompts = title_ ? transcript_->prompts() : std::vector<Transcript::Prompt>();
  return {.session = transcript_->session_id(),
          .prompt_id = prompts.empty() ? "" : prompts.back().entry_id,
          .title = title_.value_or(title)};
}

void Checkpoints::end_recording() {
  end_when_idle_ = false;
  if (!recording_) return;
  recording_->end();
  finishing_.push_back(std::move(recording_));
  std::erase_if(finishing_, [](const auto& recording) { return recording->is_done(); });
}

}  // namespace adze

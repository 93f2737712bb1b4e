// Saves what each call may change before it runs, and records what it changed, for undo. One serves
// all the agents that work in the same folders. Thread-safe.
#pragma once

#include "core/extension.hpp"
#include "workspace/undo/turn_recording.hpp"

namespace adze {

class Checkpoints final : public Extension {
 public:
  // `folders` must outlive it.
  Checkpoints(const FolderSet& folders, undo::RecordingOptions options, std::function<bool()> processes_run = {})
      : folders_(folders), options_(std::move(options)), processes_run_(std::move(processes_run)) {}
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  ~Checkpoints() override;

  // For a change that is no call's own, such as a merge: it can be undone if it is made while the token lives. Outside
  // a turn it is a turn by itself, with that title.
  Result<std::shared_ptr<void>> cover(std::span<const std::string> names, const std::string& title,
                                      const Cancel& cancel);

  // A WatchChild. It starts no turn: before the first change, a hook is only a hook.
  std::shared_ptr<void> watch_child(const std::string& title, const Cancel& cancel);

  Result<> before_request(AgentContext& agent, const Cancel& cancel) override;
  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override;
  Result<> before_run(const CallView& view) override;
  void after_call(const CallView& view, ToolResult& result) override;
  void after_turn(AgentContext& agent) override;

 private:
  void tell_of_restores(AgentContext& agent) const;
  Result<std::shared_ptr<void>> token_for(undo::Call call, const Cancel& cancel);
  Result<> enter(const void* change, undo::Call call, const std::string& turn_title, const Cancel& cancel);
  void leave(const void* change, bool ends_turn);
  undo::Turn describe(const std::string& title) const REQUIRES(mutex_);
  void end_recording() REQUIRES(mutex_);

  const FolderSet& folders_;
  const undo::RecordingOptions options_;
  const std::function<bool()> processes_run_;
  std::atomic<bool> warned_ = false;

  Mutex mutex_;
  Transcript* transcript_ GUARDED_BY(mutex_) = nullptr;  // the main agent's
  bool in_turn_ GUARDED_BY(mutex_) = false;
  bool end_when_idle_ GUARDED_BY(mutex_) = false;
  Cancel turn_cancel_ GUARDED_BY(mutex_);
  std::optional<std::string> title_ GUARDED_BY(mutex_);  // of the last prompt
  std::int64_t round_ GUARDED_BY(mutex_) = 0;
  bool has_requests_ GUARDED_BY(mutex_) = false;  // else each call that a program makes is a round
  std::int64_t calls_ GUARDED_BY(mutex_) = 0;
  std::map<const void*, std::int64_t> changes_
      GUARDED_BY(mutex_);  // under way, with an id once the recording has let one in
  undo::TrackerShelves shelves_ GUARDED_BY(mutex_);
  std::unique_ptr<undo::TurnRecording> recording_ GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<undo::TurnRecording>> finishing_ GUARDED_BY(mutex_);
};

}  // namespace adze

// Takes a checkpoint before a turn's first call that may change files, and records what the turn changed. One serves
// all the agents that work in the same folders. Thread-safe.
#pragma once

#include "core/extension.hpp"
#include "workspace/undo/turn_recording.hpp"

namespace adze {

class Checkpoints final : public Extension {
 public:
  // `folders` must outlive it.
  Checkpoints(const FolderSet& folders, undo::RecordingOptions options)
      : folders_(folders), options_(std::move(options)) {}
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  ~Checkpoints() override;

  // For a change that is no call's own, such as a merge: it can be undone if it is made while the token lives. Outside
  // a turn it is a turn by itself, with that title.
  Result<std::shared_ptr<void>> cover(std::span<const std::string> names, const std::string& title,
                                      const Cancel& cancel);

  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override;
  Result<> before_run(const CallView& view) override;
  void after_call(const CallView& view, ToolResult& result) override;
  void after_turn(AgentContext& agent) override;

 private:
  void tell_of_restores(AgentContext& agent) const;
  Result<> enter(const void* change, std::span<const std::string> names, const std::string& title,
                 const Cancel& cancel);
  void leave(const void* change, bool ends_turn);
  undo::Turn describe(const std::string& title) const REQUIRES(mutex_);
  void end_recording() REQUIRES(mutex_);

  const FolderSet& folders_;
  const undo::RecordingOptions options_;
  std::atomic<bool> warned_ = false;

  Mutex mutex_;
  Transcript* transcript_ GUARDED_BY(mutex_) = nullptr;  // the main agent's
  bool in_turn_ GUARDED_BY(mutex_) = false;
  bool end_when_idle_ GUARDED_BY(mutex_) = false;
  Cancel turn_cancel_ GUARDED_BY(mutex_);
  std::optional<std::string> title_ GUARDED_BY(mutex_);     // of the last prompt
  std::map<const void*, bool> changes_ GUARDED_BY(mutex_);  // under way; true once the recording has let one in
  std::unique_ptr<undo::TurnRecording> recording_ GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<undo::TurnRecording>> finishing_ GUARDED_BY(mutex_);
};

}  // namespace adze

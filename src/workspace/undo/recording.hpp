// One changing turn, from its checkpoint to its record. The work runs on a thread of its own, so that no call waits
// for longer than `timeout`. Thread-safe.
#pragma once

#include <condition_variable>

#include "base/mutex.hpp"
#include "workspace/undo/open_turn.hpp"
#include "workspace/undo/prune.hpp"

namespace adze::undo {

struct RecordingOptions {
  Retention retention;
  Millis timeout{2000};
  std::size_t file_limit = max_files;
  std::function<void(std::string)> notify;  // called from any thread, until the recording is destroyed
};

class Recording {
 public:
  // Starts the checkpoint. `workspace` must outlive the recording.
  static Result<std::unique_ptr<Recording>> start(const Workspace& workspace, RecordingOptions options,
                                                  const Cancel& cancel);
  Recording(const Workspace& workspace, RecordingOptions options, Store store, OpenTurn turn,
            std::vector<OpenTurn> others);
  // Waits for the record of a turn that has ended. One that has not is left as a kill would leave it.
  ~Recording();

  // Says whose turn it is. Call it once, before the first call.
  Result<> describe(const Turn& turn, const Link& link = {});
  // Waits for the checkpoint, or until its timeout is up, and then saves `named` if the checkpoint lacks them.
  // After a success `leave_call` must follow.
  Result<> enter_call(std::span<const std::string> named, const Cancel& cancel);
  void leave_call();

  // Records what changed. It too goes on in the background once the timeout is up.
  void end();
  bool is_done() const;
  // Gives up what is still being done. The next adze takes it from there.
  void abandon() { thread_.request_stop(); }

 private:
  void work(std::vector<OpenTurn> others, const Cancel& cancel);
  Result<> take_checkpoint(const Cancel& cancel);
  void send_heartbeats(const Cancel& cancel);
  Result<> record_changes(const Cancel& cancel);
  Result<> save_named(const std::string& path, const Cancel& cancel);
  // These two need the mutex.
  Result<> append(const std::string& document);
  void mark_time() const;

  const RecordingOptions options_;
  const Store store_;
  const Scanner scanner_;
  const OpenTurn turn_;
  const std::vector<std::int64_t> beside_;  // the turns that were running when this one began
  const Deadline release_at_;

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  TurnStart start_ GUARDED_BY(mutex_);
  std::optional<Error> broken_ GUARDED_BY(mutex_);  // the turn's file could not be written, and takes no more
  int calls_ GUARDED_BY(mutex_) = 0;
  bool checkpointed_ GUARDED_BY(mutex_) = false;
  bool done_ GUARDED_BY(mutex_) = false;
  std::int64_t idle_since_ns_ = now_ns();
  std::optional<std::int64_t> released_ns_ GUARDED_BY(mutex_);  // when calls went ahead without the checkpoint
  std::optional<std::int64_t> ended_ns_ GUARDED_BY(mutex_);
  bool ended_in_background_ GUARDED_BY(mutex_) = false;
  // For the thread alone:
  bool latest_is_stale_ GUARDED_BY(mutex_) = false;
  bool told_of_failure_ GUARDED_BY(mutex_) = false;

  std::jthread thread_;
};

}  // namespace adze::undo

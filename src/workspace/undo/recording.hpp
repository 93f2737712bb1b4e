// One changing turn in one folder, from its first call to its record. The looks at the folder run on a thread of their
// own, so that no call waits for longer than `timeout`. Thread-safe.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/shared_slot.hpp"
#include "workspace/undo/open_turn.hpp"
#include "workspace/undo/prune.hpp"
#include "workspace/undo/tracker.hpp"
#include "workspace/undo/turn.hpp"

namespace adze::undo {

struct RecordingOptions {
  Retention retention;
  std::uint64_t ignored_bytes = std::uint64_t{256} << 20;
  Millis timeout{2000};
  std::function<void(std::string)> notify;  // called from any thread, until the recording is destroyed
};

// One call that may change files.
struct Call {
  std::int64_t id = 0;  // unique in the turn
  std::int64_t round = 0;
  std::string title;
  std::vector<std::string> named;  // what it says that it changes
  bool runs_code = true;           // so it may change anything
};

// A folder's tracker waits here for the next turn.
struct KeptTracker {
  Tracker tracker;
  os::EntryStamp latest;  // if that file has changed, another adze may have pruned the tracker's copies
};
using TrackerShelf = SharedSlot<KeptTracker>;

class Recording {
 public:
  // `workspace` and `shelf` must outlive the recording.
  static Result<std::unique_ptr<Recording>> start(const Workspace& workspace, TrackerShelf& shelf,
                                                  RecordingOptions options, const Cancel& cancel);
  Recording(const Workspace& workspace, TrackerShelf& shelf, RecordingOptions options, Store store, OpenTurn turn,
            std::vector<OpenTurn> others);
  // Waits for the record of a turn that has ended. One that has not is left as a kill would leave it.
  ~Recording();

  // Says whose turn it is. Call it once, before the first call.
  Result<> describe(const Turn& turn, const Link& link = {});
  // Saves what the call may change. After a success `leave_call` must follow.
  Result<> enter_call(const Call& call, const Cancel& cancel);
  // With `children_run`, what changes until the next call is the turn's work too.
  void leave_call(std::int64_t id, bool children_run);
  // Writes the record. That too goes on in the background once the timeout is up.
  void end();
  bool is_done() const;
  // Gives up what is still being done. The next adze takes it from there.
  void abandon() { thread_.request_stop(); }

 private:
  using Job = std::function<Result<>(const Cancel&)>;
  struct OpenCall {
    Call call;
    std::int64_t began_us = 0;
    std::vector<Manifest> saved;  // for each named path
  };
  // `step` says whose the changes are that a look finds, if they count.
  struct LookOrder {
    Step step;
    bool counts = false;
    bool goes_on_counting = false;
  };

  void work(const Cancel& cancel);
  void post(Job job) REQUIRES(mutex_);
  bool await_jobs(Lock& lock, const Cancel& cancel) REQUIRES(mutex_);
  void order_look(const Call& call, bool goes_on_counting) REQUIRES(mutex_);
  Result<> look(const LookOrder& order, const Cancel& cancel);
  Result<> add_step(Step part, const Json& head) REQUIRES(mutex_);
  Result<> write_record(const Cancel& cancel);
  Result<> append(const std::string& document) REQUIRES(mutex_);
  void mark_time() const REQUIRES(mutex_);

  const Workspace& workspace_;
  TrackerShelf& shelf_;
  const RecordingOptions options_;
  const Store store_;
  const Scanner scanner_;
  const OpenTurn turn_;

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  Json head_ GUARDED_BY(mutex_) = Json::object();
  std::vector<Step> steps_ GUARDED_BY(mutex_);
  std::map<std::int64_t, OpenCall> calls_ GUARDED_BY(mutex_);
  Call last_call_ GUARDED_BY(mutex_);
  std::deque<Job> jobs_ GUARDED_BY(mutex_);         // the first one is being done
  std::optional<Error> broken_ GUARDED_BY(mutex_);  // the turn's file could not be written, and takes no more
  bool counting_ GUARDED_BY(mutex_) = false;        // what the next look finds is the turn's work
  std::optional<std::int64_t> overtaken_ns_ GUARDED_BY(mutex_);  // since then, calls have not waited for the jobs
  std::int64_t idle_since_ns_ GUARDED_BY(mutex_) = os::now_ns();
  std::optional<std::int64_t> ended_ns_ GUARDED_BY(mutex_);
  bool told_of_delay_ GUARDED_BY(mutex_) = false;

  // For the thread alone:
  std::shared_ptr<KeptTracker> kept_;
  std::string commit_;  // of git's HEAD, at the first look
  bool told_of_failure_ = false;
  std::jthread thread_;
};

}  // namespace adze::undo

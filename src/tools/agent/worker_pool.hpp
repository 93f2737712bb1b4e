// The workers of a session: how many run at once, and the threads of those in the background. Thread-safe.
#pragma once

#include <condition_variable>
#include <list>

#include <atomic>
#include "base/mutex.hpp"
#include "tools/agent/worker_timing.hpp"

namespace adze {

struct Assignment {
  std::string task;
  std::string model;  // empty for the parent's
  std::optional<int> max_steps;
  std::string agent;  // a named one; empty for the usual worker
  bool isolated = false;
  std::string title;
};

struct WorkerReport {
  std::string answer;  // its last words, also where it did not finish
  std::optional<Error> failure;
  Usage usage;
  int steps = 0;
  int calls = 0;
  std::vector<std::string> changed;
  std::optional<bool> merged;  // of an isolated worker
  std::string worktree;        // the copy that is kept, when it was not merged
  std::string remark;          // why not
};

// What the pool needs of the program around it. Called from within the parent's call, by several threads at once.
class WorkerSource {
 public:
  // Runs once, on any thread.
  using Work = std::function<WorkerReport(const Cancel&)>;

  virtual ~WorkerSource() = default;
  virtual Result<Work> hire(const std::string& name, const Assignment& assignment, std::shared_ptr<WorkerTiming> timing,
                            std::shared_ptr<Inbox> inbox, const CallContext& parent) = 0;
};

class WorkerPool {
 public:
  static constexpr int most_at_once = 8;
  // Running or waiting for their turn.
  static constexpr std::size_t most_in_background = 64;

  explicit WorkerPool(std::unique_ptr<WorkerSource> source) : source_(std::move(source)) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  // Cancels those in the background, and waits for them.
  ~WorkerPool();

  // Waits for the answer. A worker's failure is an error result that still has its data.
  Result<ToolResult> run(const Assignment& assignment, const CallContext& parent);
  // Returns at once; the answer goes to the parent's inbox. Interrupting the turn that started it cancels the worker.
  Result<ToolResult> start(const Assignment& assignment, const CallContext& parent);

  struct Listed {
    std::string name;
    std::string title;
    std::shared_ptr<Inbox> inbox;  // to steer it
    std::stop_source stopping;
  };
  // Those that wait for a place too.
  std::vector<Listed> running() const;

 private:
  struct Hired {
    Listed listed;
    WorkerSource::Work work;
    std::shared_ptr<WorkerTiming> timing;
  };
  struct Background {
    bool done = false;
    std::thread thread;
  };

  Result<Hired> hire(const Assignment& assignment, const CallContext& parent);
  ToolResult carry_out(Hired hired, const Cancel& turn);
  ToolResult await_answer(const Hired& hired, const Cancel& cancel);
  void join_finished();

  std::unique_ptr<WorkerSource> source_;
  std::atomic<int> hired_ = 0;

  mutable Mutex mutex_;  // never held while a worker, a host or an inbox is called
  std::condition_variable_any place_freed_;
  int working_ GUARDED_BY(mutex_) = 0;
  std::vector<Listed> running_ GUARDED_BY(mutex_);
  std::list<Background> background_ GUARDED_BY(mutex_);
};

}  // namespace adze

// Runs the jobs of a batch side by side, as far as their lanes and keys allow. Thread-safe; batches of several callers
// share the slots. Threads start only when jobs really overlap, and are kept.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <span>
#include <thread>

#include "base/mutex.hpp"
#include "core/tool.hpp"

namespace adze {

struct Claim {
  Lane lane = Lane::free;
  std::string key;
  bool takes_slot = true;
};

class Scheduler {
 public:
  static constexpr int slots = 16;

  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  // Calls `job(i)`, which must not throw, for each claim. The caller's thread takes part, and returns when all are
  // done.
  void run(std::span<const Claim> claims, const std::function<void(std::size_t)>& job);

 private:
  struct Batch;
  struct Ticket {
    Batch* batch;
    std::size_t index;
  };

  bool has_work() const REQUIRES(mutex_);
  void release(Batch& batch, std::size_t index) REQUIRES(mutex_);
  void run_one() REQUIRES(mutex_);
  void finish(Batch& batch, std::size_t index) REQUIRES(mutex_);
  void call_helper() REQUIRES(mutex_);
  void help();

  Mutex mutex_;
  std::condition_variable work_;
  std::deque<Ticket> ready_ GUARDED_BY(mutex_);
  std::deque<Ticket> ready_without_slot_ GUARDED_BY(mutex_);
  int free_slots_ GUARDED_BY(mutex_) = slots;
  int idle_ GUARDED_BY(mutex_) = 0;
  bool helper_called_ GUARDED_BY(mutex_) = false;
  bool closing_ GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace adze

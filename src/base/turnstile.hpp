// A lock for work that may take long: unlike the wait for a mutex, the wait for this one can be cancelled.
#pragma once

#include <condition_variable>
#include <memory>

#include "base/cancel.hpp"
#include "base/mutex.hpp"
#include "base/result.hpp"

namespace adze {

class Turnstile {
  struct Leave {
    void operator()(Turnstile* turnstile) const {
      const Lock lock(turnstile->mutex_);
      turnstile->taken_ = false;
      turnstile->freed_.notify_all();
    }
  };

 public:
  // Others wait while it lives.
  using Pass = std::unique_ptr<Turnstile, Leave>;

  Result<Pass> enter(const Cancel& cancel) {
    Lock lock(mutex_);
    if (!freed_.wait(lock, cancel, [&]() REQUIRES(mutex_) { return !taken_; })) return cancelled();
    taken_ = true;
    return Pass(this);
  }

 private:
  Mutex mutex_;
  std::condition_variable_any freed_;
  bool taken_ GUARDED_BY(mutex_) = false;
};

}  // namespace adze

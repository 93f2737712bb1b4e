// One budget of memory for the large things that are in flight at once, so that parallel calls queue and do not add up.
#pragma once

#include <condition_variable>

#include "base/cancel.hpp"
#include "base/mutex.hpp"
#include "base/result.hpp"

namespace adze {

class Allowance {
  struct GiveBack {
    std::size_t bytes;
    void operator()(Allowance* allowance) const {
      const Lock lock(allowance->mutex_);
      allowance->taken_ -= bytes;
      allowance->freed_.notify_all();
    }
  };

 public:
  static constexpr std::size_t most_bytes = std::size_t{160} << 20;
  using Share = std::unique_ptr<Allowance, GiveBack>;

  // Waits for room. What is larger than the whole budget goes alone. A thread must not ask while it holds a share.
  static Result<Share> take(std::size_t bytes, const Cancel& cancel) {
    static Allowance all;
    Lock lock(all.mutex_);
    const auto has_room = [&]() REQUIRES(all.mutex_) { return all.taken_ == 0 || all.taken_ + bytes <= most_bytes; };
    if (!all.freed_.wait(lock, cancel, has_room)) return cancelled();
    all.taken_ += bytes;
    return Share(&all, {bytes});
  }

 private:
  Mutex mutex_;
  std::condition_variable_any freed_;
  std::size_t taken_ GUARDED_BY(mutex_) = 0;
};

}  // namespace adze

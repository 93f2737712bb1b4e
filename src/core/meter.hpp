// Adds up tokens and cost. What a worker's meter counts, its parent's counts too. Thread-safe.
#pragma once

#include "base/mutex.hpp"
#include "core/message.hpp"

namespace adze {

class Meter {
 public:
  explicit Meter(std::shared_ptr<Meter> parent = nullptr) : parent_(std::move(parent)) {}

  void add(const Usage& usage) {
    if (parent_) parent_->add(usage);
    const Lock lock(mutex_);
    total_ += usage;
  }

  Usage total() const {
    const Lock lock(mutex_);
    return total_;
  }

  // Of the main agent and all its workers.
  Usage session_total() const { return parent_ ? parent_->session_total() : total(); }

 private:
  std::shared_ptr<Meter> parent_;
  mutable Mutex mutex_;
  Usage total_ GUARDED_BY(mutex_);
};

}  // namespace adze

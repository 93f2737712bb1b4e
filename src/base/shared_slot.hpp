// A shared pointer that threads may read and replace. libc++ has no std::atomic<std::shared_ptr>.
#pragma once

#include <memory>
#include <utility>

#include "base/mutex.hpp"

namespace adze {

template <class T>
class SharedSlot {
 public:
  std::shared_ptr<T> load() const {
    const Lock lock(mutex_);
    return held_;
  }
  operator std::shared_ptr<T>() const { return load(); }
  std::shared_ptr<T> exchange(std::shared_ptr<T> next) {
    const Lock lock(mutex_);
    return std::exchange(held_, std::move(next));
  }
  SharedSlot& operator=(std::shared_ptr<T> next) {
    exchange(std::move(next));
    return *this;
  }

 private:
  mutable Mutex mutex_;
  std::shared_ptr<T> held_ GUARDED_BY(mutex_);
};

}  // namespace adze

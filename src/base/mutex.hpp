// A mutex whose use clang checks: each member that it protects is marked GUARDED_BY, and each function that expects
// the lock to be held is marked REQUIRES. Other compilers ignore the marks.
#pragma once

#include <mutex>

#ifdef __clang__
#define ADZE_LOCKING(...) __attribute__((__VA_ARGS__))
#else
#define ADZE_LOCKING(...)
#endif
#ifndef GUARDED_BY
#define GUARDED_BY(mutex) ADZE_LOCKING(guarded_by(mutex))
#endif
#ifndef REQUIRES
#define REQUIRES(mutex) ADZE_LOCKING(requires_capability(mutex))
#endif

namespace adze {

class ADZE_LOCKING(capability("mutex")) Mutex : public std::mutex {
 public:
  // For a function that lets go of its caller's lock for a while.
  void lock() ADZE_LOCKING(acquire_capability(), no_thread_safety_analysis) { std::mutex::lock(); }
  void unlock() ADZE_LOCKING(release_capability(), no_thread_safety_analysis) { std::mutex::unlock(); }
};

// Holds a mutex until the end of its scope. Condition variables take it as they take a std::unique_lock.
class ADZE_LOCKING(scoped_lockable) Lock : public std::unique_lock<std::mutex> {
 public:
  explicit Lock(Mutex& mutex) ADZE_LOCKING(acquire_capability(mutex)) : unique_lock(mutex) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() ADZE_LOCKING(release_capability()) {}  // NOLINT(modernize-use-equals-default): clang needs the mark here

  void lock() ADZE_LOCKING(acquire_capability()) { unique_lock::lock(); }
  void unlock() ADZE_LOCKING(release_capability()) { unique_lock::unlock(); }
};

}  // namespace adze

// Waiting for descriptors, a deadline and a cancellation at once.
#pragma once

#include <cstdint>
#include <span>

#include "base/cancel.hpp"
#include "os/fd.hpp"

namespace adze::os {

struct Watch {
  int fd = -1;  // a negative one is passed over
  bool for_writing = false;
  bool ready = false;  // set by the wait; an error or a closed other end counts
};

enum class Woke : std::uint8_t { ready, timeout, cancelled };

// A cancellation wins over a ready descriptor, and that over the deadline.
Woke wait_for(std::span<Watch> watches, Deadline deadline, const Cancel& cancel);
Woke wait_readable(int fd, Deadline deadline, const Cancel& cancel);

// Wakes a waiting thread. `wake` may be called from any thread and from a signal handler.
class WakeSignal {
 public:
  WakeSignal();
  int fd() const { return fd_.get(); }
  void wake() const;
  void clear() const;

 private:
  Fd fd_;
};

}  // namespace adze::os

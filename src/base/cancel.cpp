#include "base/cancel.hpp"

#include <algorithm>
#include <condition_variable>
#include "base/mutex.hpp"

namespace adze {

Millis from_seconds(double seconds) {
  constexpr double ten_years = 10.0 * 365 * 24 * 3600;
  return Millis(static_cast<Millis::rep>(std::clamp(seconds, 0.0, ten_years) * 1000));
}

bool sleep_until(Deadline deadline, const Cancel& cancel) {
  Mutex mutex;
  Lock lock(mutex);
  std::condition_variable_any().wait_until(lock, cancel, deadline, [] { return false; });
  return !cancel.stop_requested();
}

CancelScope::CancelScope(const Cancel& parent, Deadline deadline)
    : deadline_(deadline), link_(parent, [this] { cancel(); }) {
  if (deadline == never) return;
  alarm_ = std::jthread([this](const Cancel& leaving) {
    if (sleep_until(deadline_, leaving)) cancel();
  });
}

}  // namespace adze

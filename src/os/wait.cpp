#include "os/wait.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <vector>

namespace adze::os {

WakeSignal::WakeSignal() : fd_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void WakeSignal::wake() const { ::eventfd_write(fd(), 1); }

void WakeSignal::clear() const {
  eventfd_t rings = 0;
  ::eventfd_read(fd(), &rings);
}

Woke wait_for(std::span<Watch> watches, Deadline deadline, const Cancel& cancel) {
  thread_local const WakeSignal this_threads_bell;
  const WakeSignal& bell = this_threads_bell;
  const std::stop_callback ring(cancel, [&bell] { bell.wake(); });

  std::vector<pollfd> polled;
  polled.reserve(watches.size() + 1);
  for (Watch& watch : watches) {
    watch.ready = false;
    polled.push_back({watch.fd, static_cast<short>(watch.for_writing ? POLLOUT : POLLIN), 0});
  }
  polled.push_back({bell.fd(), POLLIN, 0});

  while (!cancel.stop_requested()) {
    const auto left = std::clamp<Millis::rep>(std::chrono::ceil<Millis>(deadline - Clock::now()).count(), 0, 1 << 30);
    if (::poll(polled.data(), polled.size(), static_cast<int>(left)) < 0) continue;
    if (polled.back().revents != 0) {
      bell.clear();
      continue;
    }
    for (std::size_t i = 0; i < watches.size(); ++i) watches[i].ready = polled[i].revents != 0;
    if (std::ranges::any_of(watches, &Watch::ready)) return Woke::ready;
    if (Clock::now() >= deadline) return Woke::timeout;
  }
  return Woke::cancelled;
}

Woke wait_readable(int fd, Deadline deadline, const Cancel& cancel) {
  Watch watch{.fd = fd};
  return wait_for({&watch, 1}, deadline, cancel);
}

}  // namespace adze::os

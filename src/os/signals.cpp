#include "os/signals.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "os/impatience.hpp"
#include "os/wait.hpp"

namespace adze::os {
namespace {

constexpr std::array interrupting_signals = {SIGINT, SIGTERM, SIGHUP};

const WakeSignal& interrupt_bell() {
  static const WakeSignal bell;
  return bell;
}

Impatience interrupt_impatience;
std::atomic<int> open_repairs = 0;

// A sanitizer makes everything slower.
#ifdef ADZE_SANITIZED
constexpr Millis time_to_end(15'000);
#else
constexpr Millis time_to_end(1800);
#endif

void on_interrupt(int /*signal*/) {
  if (interrupt_impatience.insists()) ::_exit(130);
  const int saved = errno;
  interrupt_bell().wake();
  errno = saved;
}

}  // namespace

void prepare_process() {
  ::signal(SIGPIPE, SIG_IGN);
  ::signal(SIGXFSZ, SIG_IGN);
  for (int fd = 0; fd <= 2; ++fd) {
    // Opened for reading, so that a write to a closed stdout still fails.
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
#ifdef __GLIBC__
  ::mallopt(M_ARENA_MAX, 4);  // an arena for each thread would keep each thread's peak
#endif
}

Repair::Repair() { ++open_repairs; }
Repair::~Repair() { --open_repairs; }

Interrupts::Interrupts() {
  interrupt_bell().clear();
  interrupt_impatience.reset();
  listener_ = std::jthread([this](const Cancel& leaving) {
    if (wait_readable(interrupt_bell().fd(), never, leaving) != Woke::ready) return;
    const std::jthread last_resort([](const Cancel& ended) {
      bool was_repairing = false;
      for (Millis wait = time_to_end; sleep_until(after(wait), ended); wait = Millis(500)) {
        if (open_repairs == 0 && !std::exchange(was_repairing, false)) ::_exit(130);
        was_repairing = open_repairs > 0;
      }
    });
    source_.request_stop();
    sleep_until(never, leaving);
  });
  for (const int number : interrupting_signals) {
    // nohup asks for SIGHUP to stay ignored.
    if (::signal(number, on_interrupt) == SIG_IGN && number == SIGHUP) ::signal(number, SIG_IGN);
  }
}

Interrupts::~Interrupts() {
  for (const int number : interrupting_signals) {
    if (::signal(number, SIG_DFL) == SIG_IGN) ::signal(number, SIG_IGN);
  }
}

}  // namespace adze::os

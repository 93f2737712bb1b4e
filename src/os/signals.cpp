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
  ::mallopt(M_ARENA_MAX, 4);  // an arena for each thread would keep each thread's peak
}

Interrupts::Interrupts() {
  interrupt_bell().clear();
  interrupt_impatience.reset();
  listener_ = std::jthread([this](const Cancel& leaving) {
    if (wait_readable(interrupt_bell().fd(), never, leaving) == Woke::ready) source_.request_stop();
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

#include "os/terminal.hpp"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "os/environment.hpp"
#include "os/impatience.hpp"
#include "os/portable.hpp"

namespace adze::os {
namespace {

constexpr std::array ending_signals = {SIGINT, SIGTERM, SIGHUP};
constexpr std::array fatal_signals = {SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGQUIT,
                                      SIGUSR1, SIGUSR2, SIGALRM, SIGTRAP, SIGSYS, SIGXCPU};

// Signal handlers read this. All but the atomics is set before they are installed.
struct TakenTerminal {
  termios modes{};
  RawTerminal::Sequences sequences;
  std::array<struct sigaction, NSIG> actions{};
  std::vector<int> handled;
  std::optional<WakeSignal> wake_signal;
  std::atomic<bool> raw;
  std::atomic<bool> lent;
  std::atomic<bool> wants_suspend;
  std::atomic<int> ended_by;
  Impatience impatience;
};
TakenTerminal taken;

void write_sequence(const std::string& bytes) {
  [[maybe_unused]] const auto written = ::write(standard_output, bytes.data(), bytes.size());
}

void enter_raw_mode() {
  termios raw = taken.modes;
  raw.c_iflag &= ~static_cast<tcflag_t>(ICRNL | INLCR | IGNCR | IXON | ISTRIP);
  raw.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | ISIG | IEXTEN);
  raw.c_oflag &= ~static_cast<tcflag_t>(OPOST);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  taken.raw = true;
  ::tcsetattr(standard_input, TCSANOW, &raw);
  write_sequence(taken.sequences.enter);
}

void leave_raw_mode() {
  if (!taken.raw.exchange(false)) return;
  ::tcsetattr(standard_input, TCSANOW, &taken.modes);
  write_sequence(taken.sequences.leave);
}

void on_terminal_signal(int number) {
  const int saved = errno;
  if (taken.lent && (number == SIGINT || number == SIGQUIT)) return;  // those keys are meant for the other program
  if (std::ranges::count(fatal_signals, number) > 0) {
    leave_raw_mode();
    ::sigaction(number, &taken.actions[number], nullptr);
    ::raise(number);
  } else if (number == SIGTSTP && taken.lent) {
    ::raise(SIGSTOP);
  } else if (number == SIGTSTP) {
    taken.wants_suspend = true;
  } else if (number != SIGWINCH) {
    if (taken.impatience.insists() || taken.lent) {
      leave_raw_mode();
      ::_exit(128 + number);
    }
    taken.ended_by = number;
  }
  taken.wake_signal->wake();
  errno = saved;
}

void handle_signal(int number) {
  ::sigaction(number, nullptr, &taken.actions[number]);
  if (number == SIGHUP && taken.actions[number].sa_handler == SIG_IGN) return;  // as nohup asks
  taken.handled.push_back(number);
  ::signal(number, on_terminal_signal);
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

RawTerminal::RawTerminal(Sequences sequences) {
  ::tcgetattr(standard_input, &taken.modes);
  taken.sequences = std::move(sequences);
  taken.wake_signal.emplace();
  for (const int number : ending_signals) handle_signal(number);
  for (const int number : fatal_signals) handle_signal(number);
  for (const int number : {SIGWINCH, SIGTSTP}) handle_signal(number);
  enter_raw_mode();
}

RawTerminal::~RawTerminal() {
  leave_raw_mode();
  for (const int number : std::exchange(taken.handled, {})) ::sigaction(number, &taken.actions[number], nullptr);
}

RawTerminal::Extent RawTerminal::extent() {
  winsize size{};
  ::ioctl(standard_output, TIOCGWINSZ, &size);
  return {size.ws_col > 0 ? size.ws_col : 80, size.ws_row > 0 ? size.ws_row : 24};
}

int RawTerminal::signal_fd() { return taken.wake_signal->fd(); }

RawTerminal::Signals RawTerminal::take_signals() {
  taken.wake_signal->clear();
  const int end = taken.ended_by;
  return {end != 0 ? std::optional(end) : std::nullopt, taken.wants_suspend.exchange(false)};
}

void RawTerminal::suspend() {
  leave_raw_mode();
  ::signal(SIGTSTP, SIG_DFL);
  ::kill(0, SIGTSTP);
  ::signal(SIGTSTP, on_terminal_signal);
  enter_raw_mode();
}

Result<int> RawTerminal::run_in_foreground(std::vector<std::string> arguments) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : child_environment({}, nullptr))
    variables.push_back(fmt::format("{}={}", name, value));
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(variables);
  leave_raw_mode();
  taken.lent = true;
  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGHUP);
    ::signal(SIGPIPE, SIG_DFL);
    ::execve(argv[0], argv.data(), envp.data());
    ::_exit(127);
  }
  const int error = errno;
  int status = 0;
  if (child > 0) uninterrupted([&] { return ::waitpid(child, &status, 0); });
  taken.lent = false;
  enter_raw_mode();
  if (child < 0) return system_error(arguments[0], error);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace adze::os

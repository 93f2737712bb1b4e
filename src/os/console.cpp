#include "os/console.hpp"

#include <termios.h>

#include "base/mutex.hpp"
#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/wait.hpp"

namespace adze::os {
namespace {

std::optional<std::string> read_answer(const Cancel& cancel) {
  constexpr std::size_t longest = 16384;
  std::string line;
  // A byte at a time, so that nothing after the line is taken from stdin.
  while (line.size() < longest && wait_readable(standard_input, never, cancel) == Woke::ready) {
    char c = 0;
    const bool ended = read_some(standard_input, {&c, 1}).value_or(0) == 0;
    if (ended && line.empty()) break;
    if (ended || c == '\n') return line;
    line += c;
  }
  return std::nullopt;
}

}  // namespace

Result<> print_line(std::string text) {
  static Mutex mutex;
  text += '\n';
  const Lock lock(mutex);
  const auto written = write_all(standard_output, text);
  if (!written) return fail(Code::failed, "Standard output: {}", written.error().message);
  return {};
}

void tell(std::string_view text) { (void)write_all(standard_error, printable(text) + '\n'); }

bool can_ask() { return is_terminal(standard_input) && is_terminal(standard_error); }

std::optional<std::string> ask_line(std::string_view question, const Cancel& cancel, Echo echo) {
  termios before{};
  const bool hide = echo == Echo::off && ::tcgetattr(standard_input, &before) == 0;
  if (hide) {
    termios hidden = before;
    hidden.c_lflag = (hidden.c_lflag & ~static_cast<tcflag_t>(ECHO)) | ECHONL;
    ::tcsetattr(standard_input, TCSANOW, &hidden);
  }
  if (can_ask()) (void)write_all(standard_error, printable(question));
  auto answer = read_answer(cancel);
  if (hide) ::tcsetattr(standard_input, TCSANOW, &before);
  return answer;
}

bool confirm(std::string_view question, const Cancel& cancel) {
  if (!can_ask()) return false;
  const std::string answer = ascii_lower(trim(ask_line(fmt::format("{} [y/N] ", question), cancel).value_or("")));
  return answer == "y" || answer == "yes";
}

}  // namespace adze::os

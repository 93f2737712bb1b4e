#include "hosts/terminal/attention.hpp"

#include "base/text.hpp"
#include "os/environment.hpp"

namespace adze::terminal {
namespace {

// No text may end the sequence that carries it, or start another of its fields.
std::string as_field(std::string_view text) { return replace_all(printable(excerpt(text, 120)), ";", ","); }

}  // namespace

std::string title_sequence(std::string_view title) { return fmt::format("\x1b]2;{}\x1b\\", as_field(title)); }

std::string notification_sequence(std::string_view text) {
  const std::string term = os::variable("TERM").value_or("");
  const char* start = term.contains("kitty") || os::variable("KITTY_WINDOW_ID") ? "99;;adze: "
                      : term.starts_with("foot") || term.starts_with("rxvt") || os::variable("VTE_VERSION") ||
                              os::variable("KONSOLE_VERSION")
                          ? "777;notify;adze;"
                          : "9;adze: ";
  std::string sequence = fmt::format("\x1b]{}{}\x1b\\", start, as_field(text));
  // tmux passes it on only in this wrapping, and with its option allow-passthrough.
  return os::variable("TMUX") ? fmt::format("\x1bPtmux;{}\x1b\\", replace_all(sequence, "\x1b", "\x1b\x1b")) : sequence;
}

}  // namespace adze::terminal

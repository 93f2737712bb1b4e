#include "hosts/terminal/status_command.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "os/run.hpp"

namespace adze::terminal {

void StatusCommand::refresh() {
  const auto runtime = conversation_.runtime();
  if (!runtime || runtime->settings.text("terminal.status_command").empty()) return;
  wanted_ = thread_.joinable();
  if (wanted_) return;
  const Standing now = conversation_.standing();
  const Path& root = runtime->workspace().root();
  // The names are those that scripts for Claude Code's status line read.
  const Json input = {{"session_id", runtime->agent().context().transcript->session_id()},
                      {"cwd", to_utf8(root)},
                      {"workspace", {{"current_dir", to_utf8(root)}}},
                      {"model", {{"id", now.model}, {"display_name", now.model}}},
                      {"mode", name_of(now.mode)},
                      {"cost", {{"total_cost_usd", now.usage.cost_usd.value_or(0)}}},
                      {"context_window",
                       {{"context_window_size", now.context_window},
                        {"used_percentage", now.context_used * 100 / std::max<std::int64_t>(now.context_window, 1)}}}};
  const os::Command command{.arguments = {"bash", "-c", runtime->settings.text("terminal.status_command")},
                            .folder = root,
                            .session = runtime->environment};
  thread_ = std::jthread([this, command, text = dump(input) + '\n'](const Cancel& cancel) {
    static const RE2 style(R"(\x1B\[[0-9;]*[A-Za-z]|\x1B\][^\x07\x1B]*(\x07|\x1B\\))");
    const auto ran = os::run(command, {.input = text, .timeout = Millis(5000), .keep_bytes = 4096}, cancel);
    std::string line = ran && (ran->exit_code == 0 || (!ran->timed_out && !trim(ran->out).empty()))
                           ? ran->out
                           : "terminal.status_command failed: " +
                                 (!ran             ? ran.error().message
                                  : ran->timed_out ? "it took over 5 s"
                                                   : fmt::format("exit code {}. {}", ran->exit_code, ran->err));
    line = to_utf8(line.substr(0, line.find_first_of("\r\n")));
    RE2::GlobalReplace(&line, style, "");
    bridge_.post(mail::StatusLine{std::move(line)});
  });
}

void StatusCommand::take(std::string line) {
  line_ = std::move(line);
  thread_ = {};
  if (wanted_) refresh();
}

}  // namespace adze::terminal

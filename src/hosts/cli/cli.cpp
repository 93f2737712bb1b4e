#include "hosts/cli/cli.hpp"

#include "base/text.hpp"
#include "hosts/cli/command_line.hpp"
#include "hosts/cli/in_worktree.hpp"
#include "hosts/headless/headless.hpp"
#include "hosts/terminal/terminal.hpp"
#include "os/console.hpp"
#include "os/signals.hpp"

namespace adze {
namespace {

class StandardConsole final : public Console {
 public:
  Result<> print(std::string_view text) override {
    // A pipe or a file gets the text as it is.
    return os::print_line(os::is_terminal(os::standard_output) ? printable(text) : std::string(text));
  }
  Result<> print_json(const Json& value) override { return os::print_line(dump(value)); }
  void tell(std::string_view text) override { os::tell(text); }
  bool confirm(std::string_view question) override { return os::confirm(question, cancel()); }
  Cancel cancel() override { return interrupts_.token(); }

 private:
  os::Interrupts interrupts_;
};

Result<int> run_command_line(const std::vector<std::string>& arguments) {
  const auto parsed = parse_command_line(arguments);
  if (!parsed) {
    if (StandardConsole console; asks_for_events(arguments)) print_failed_start(parsed.error(), console);
    return std::unexpected(parsed.error());
  }
  const CommandLine& line = *parsed;
  const Invocation& invocation = line.invocation;
  if (invocation.has("help") || invocation.has("version")) {
    TRY(os::print_line(invocation.has("help") ? help_text(line.command) : "adze " ADZE_VERSION));
    return exit_code::done;
  }
  const auto run = [&line](const Invocation& asked) {
    if (line.command == nullptr && !asked.has("print")) return run_terminal(asked);
    StandardConsole console;
    return line.command != nullptr ? line.command->run(asked, console) : run_headless(asked, console);
  };
  if (!invocation.has("worktree")) return run(invocation);
  bool began = false;
  auto code = in_worktree(invocation, [&](const Invocation& asked) {
    began = true;
    return run(asked);
  });
  if (StandardConsole console; !began && !code && asks_for_events(arguments)) print_failed_start(code.error(), console);
  return code;
}

}  // namespace

int run_cli(const std::vector<std::string>& arguments) {
  const auto code = run_command_line(arguments);
  if (!code) os::tell("adze: " + code.error().message);
  return code ? *code : exit_code_for(code.error());
}

}  // namespace adze

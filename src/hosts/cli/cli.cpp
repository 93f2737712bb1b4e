#include "hosts/cli/cli.hpp"

#include "app/keys.hpp"
#include "base/text.hpp"
#include "hosts/cli/command_line.hpp"
#include "hosts/cli/in_worktree.hpp"
#include "hosts/headless/headless.hpp"
#include "hosts/terminal/terminal.hpp"
#include "os/console.hpp"
#include "os/debug_log.hpp"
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
  std::optional<std::string> read_line(std::string_view question, const Cancel& until) override {
    return os::ask_line(question, until);
  }
  Cancel cancel() override { return interrupts_.token(); }

 private:
  os::Interrupts interrupts_;
};

Result<> start_debug_log(const Invocation& invocation) {
  const std::string file =
      invocation.has("debug-log") ? invocation.value("debug-log") : os::variable("ADZE_DEBUG_LOG").value_or("");
  if (file.empty()) return {};
  // The log is for sharing, so whatever looks like a key counts as one.
  const auto environment = std::make_shared<os::SessionEnvironment>();
  std::vector<std::string> names;
  for (const auto& [name, value] : os::child_environment({}, environment.get())) {
    if (os::is_named_like_a_key(name)) names.push_back(name);
  }
  environment->set(std::move(names), {}, {});
  const auto opened = os::open_debug_log(os::expand_home(file), [environment] { return all_keys(*environment); });
  return opened ? opened : fail(Code::invalid_arguments, "--debug-log: {}", opened.error().message);
}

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
  TRY(start_debug_log(invocation));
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

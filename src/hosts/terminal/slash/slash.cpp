#include "hosts/terminal/slash/slash.hpp"

#include "app/typed_prompt.hpp"
#include "base/text.hpp"
#include "hosts/cli/command_line.hpp"

namespace adze::terminal {

namespace {

// What users of other agents type: adze's command of another name, or else what to do.
using Habit = std::pair<std::string_view, std::string_view>;
constexpr auto habits =
    std::to_array<Habit>({{"exit", "quit"},
                          {"cost", "usage"},
                          {"stats", "usage"},
                          {"new", "clear"},
                          {"reset", "clear"},
                          {"continue", "resume"},
                          {"name", "rename"},
                          {"session", "status"},
                          {"models", "model"},
                          {"approvals", "permissions"},
                          {"config", "settings"},
                          {"tree", "rewind"},
                          {"tasks", "jobs"},
                          {"bashes", "jobs"},
                          {"ps", "jobs"},
                          {"todos", "todo"},
                          {"hotkeys", "help"},
                          {"login", "`adze auth set PROVIDER` stores a key, and /model asks for one."},
                          {"logout", "`adze auth remove PROVIDER` forgets a key."},
                          {"plan", "/mode plan or Shift-Tab starts planning."},
                          {"export", "/sessions export --output FILE saves this session."},
                          {"vim", "The setting terminal.vim = true gives Vim's keys."},
                          {"mention", "@FILE attaches a file."},
                          {"statusline", "The setting terminal.status_command adds a line."},
                          {"keybindings", "The setting terminal.keys rebinds keys."},
                          {"hooks", "Hooks are settings; /settings shows them."},
                          {"theme", "adze uses your terminal's own colours."}});

}  // namespace

Result<std::optional<SlashLine>> parse_slash(std::string_view text, const Runtime* runtime) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t\n"));
  if (!word.starts_with('/') || word.find_first_of("/.*", 1) != std::string_view::npos) return std::nullopt;
  const std::string name = ascii_lower(word.substr(1));
  const std::string argument(trim(text.substr(word.size())));
  std::vector<SlashCommand> commands = slash_commands(runtime);
  const auto named = [&](std::string_view wanted) {
    return std::ranges::find_if(commands, [&](const SlashCommand& each) { return ascii_lower(each.name) == wanted; });
  };
  const auto* habit = std::ranges::find(habits, name, &Habit::first);
  const auto command =
      habit != habits.end() && (name == "exit" || named(name) == commands.end()) ? named(habit->second) : named(name);
  if (command != commands.end()) {
    using enum SlashCommand::When;
    const bool is_quick = argument.empty() || argument.starts_with("tell ") || argument.starts_with("cancel worker-");
    if (command->when == any_time_when_quick) command->when = is_quick ? any_time : between_turns;
    return SlashLine{std::move(*command), argument};
  }
  if (runtime != nullptr && names_server_prompt(*runtime, word.substr(1)))
    return SlashLine{{.name = std::string(word.substr(1)), .run = send_as_prompt}, argument};
  if (habit != habits.end()) return fail(Code::invalid_arguments, "There is no command {}. {}", word, habit->second);
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const SlashCommand& each : commands) names.push_back('/' + each.name);
  return fail(Code::invalid_arguments, "There is no command {}.{} To send this, start it with a space.",
              excerpt(word, 40), hint_at_nearest('/' + name, names));
}

std::vector<Suggestion> suggest_commands(std::string_view word, const Runtime* runtime) {
  const std::string typed = ascii_lower(word.substr(1));
  std::vector<Suggestion> found;
  for (const SlashCommand& command : slash_commands(runtime)) {
    const std::string name = ascii_lower(command.name);
    if (!name.starts_with(typed) || std::ranges::count(found, '/' + name, &Suggestion::text) > 0) continue;
    found.insert(name == typed ? found.begin() : found.end(), {'/' + name, excerpt(command.summary, 200)});
  }
  return found;
}

Result<> SlashCall::print(std::string_view text) {
  Lines lines = verbatim(text);
  for (Line& line : lines) line.hang(2);
  bridge.print(std::move(lines));
  return {};
}

Result<> SlashCall::print_json(const Json& value) {
  bridge.print(verbatim(dump(value)));
  return {};
}

bool SlashCall::confirm(std::string_view question) {
  return choose({.question = std::string(question), .options = {"Yes", "No"}}).value_or(1) == 0;
}

std::optional<std::string> SlashCall::read_line(std::string_view question, const Cancel& until) {
  auto line = bridge.enter_text(std::string(question), TextEntry::Shown::as_typed, until);
  return line ? std::optional(std::move(*line)) : std::nullopt;
}

Result<std::string> SlashCall::ask_line(std::string question) {
  return bridge.enter_text(std::move(question), TextEntry::Shown::as_typed, cancel_);
}

Result<std::string> SlashCall::ask_secret(std::string question) {
  return bridge.enter_text(std::move(question), TextEntry::Shown::masked, cancel_);
}

std::vector<std::string> SlashCall::words() const {
  std::vector<std::string> found;
  for (std::string_view rest = trim(argument); !rest.empty();) {
    const std::size_t closing = rest[0] == '"' || rest[0] == '\'' ? rest.find(rest[0], 1) : std::string_view::npos;
    const bool quoted = closing != std::string_view::npos;
    const std::size_t end = quoted ? closing + 1 : std::min(rest.find_first_of(" \t\n"), rest.size());
    found.emplace_back(quoted ? rest.substr(1, closing - 1) : rest.substr(0, end));
    rest = trim(rest.substr(end));
  }
  return found;
}

Result<Settings> SlashCall::settings_now(const Overrides& changes) const {
  Overrides overrides = runtime().options.overrides;
  overrides.insert(overrides.end(), changes.begin(), changes.end());
  return Settings::load(runtime().workspace().root(), overrides);
}

std::vector<std::string> SlashCall::name_and_words() const {
  std::vector<std::string> all = words();
  all.insert(all.begin(), name);
  return all;
}

Result<CommandLine> SlashCall::command_line(const std::vector<std::string>& arguments) const {
  CommandLine line = TRY(parse_command_line(arguments));
  const Options& own = conversation.invocation().options;
  Options& options = line.invocation.options;
  options.workspace = own.workspace;
  options.overrides.insert(options.overrides.begin(), own.overrides.begin(), own.overrides.end());
  return line;
}

Result<int> SlashCall::run_subcommand(const std::vector<std::string>& arguments) {
  const CommandLine line = TRY(command_line(arguments));
  if (!line.invocation.has("help") && line.command != nullptr) return line.command->run(line.invocation, *this);
  TRY(print(help_text(line.command)));
  return exit_code::done;
}

Result<> send_as_prompt(SlashCall& call) {
  call.send(std::string(trim(fmt::format("/{} {}", call.name, call.argument))));
  return {};
}

Result<> run_namesake(SlashCall& call) {
  const Result<int> code = call.run_subcommand(call.name_and_words());
  return code ? Result<>() : std::unexpected(code.error());
}

}  // namespace adze::terminal

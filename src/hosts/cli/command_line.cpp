#include "hosts/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/text.hpp"
#include "hosts/cli/flags.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

// The subcommand is known only once the flags' values are, so all flags are read first and checked afterwards.
// Where two flags share a name, that of the `likely` command counts.
std::vector<Flag> every_flag(const Subcommand* likely) {
  std::vector<Flag> flags;
  const auto add = [&](std::span<const Flag> more) {
    for (const Flag& flag : more) {
      if (std::ranges::find(flags, flag.name, &Flag::name) == flags.end()) flags.push_back(flag);
    }
  };
  if (likely != nullptr) add(likely->flags);
  add(common_flags());
  for (const Subcommand& command : subcommands()) add(command.flags);
  return flags;
}

// Of other agents, each with adze's own.
using ForeignFlag = std::pair<std::string_view, std::string_view>;
constexpr auto foreign_flags = std::to_array<ForeignFlag>({{"--dangerously-skip-permissions", "--yolo"},
                                                           {"--dangerously-bypass-approvals-and-sandbox", "--yolo"},
                                                           {"--full-auto", "--auto"},
                                                           {"--permission-mode", "--mode"},
                                                           {"--ask-for-approval", "--mode"},
                                                           {"--output-format", "--json"},
                                                           {"--json-schema", "--output-schema"},
                                                           {"--cd", "--workspace"},
                                                           {"--allowedTools", "--allow"},
                                                           {"--allowed-tools", "--allow"},
                                                           {"--disallowedTools", "--deny"},
                                                           {"--disallowed-tools", "--deny"},
                                                           {"--max-turns", "--max-steps"},
                                                           {"--max-budget-usd", "--max-cost"},
                                                           {"--system-prompt", "--append-system-prompt"},
                                                           {"--thinking", "--effort"},
                                                           {"--session", "--resume"},
                                                           {"--fork-session", "--fork"},
                                                           {"--last", "--continue"},
                                                           {"-i", "--image"},
                                                           {"-s", "--sandbox"},
                                                           {"-w", "--worktree"},
                                                           {"-n", "--name"},
                                                           {"-v", "--version"}});

std::string dashed(const Flag& flag) { return fmt::format("--{}", flag.name); }

// As in `--model`, `--model=x` or `-p`. A text with a space is somebody's words.
bool is_a_flag(std::string_view word, std::span<const Flag> flags) {
  const auto names = [&](const Flag& flag) {
    return word.substr(0, word.find('=')) == dashed(flag) || word == std::string{'-', flag.letter};
  };
  return !word.contains(' ') && std::ranges::any_of(flags, names);
}

// The parser would take the next argument for the value of `--model=`, and read `-plan` as the prompt "lan".
Result<std::vector<std::string>> unambiguous(std::span<const std::string> given, std::span<const Flag> flags) {
  std::vector<std::string> arguments;
  for (const std::string& word : given) {
    if (std::ranges::count(flags, fmt::format("-{}", word), dashed) > 0) {
      return fail(Code::invalid_arguments, "There is no flag `{0}`. The nearest is -{0}.", word);
    }
    const std::string* next = &word == &given.back() ? nullptr : &word + 1;
    const auto own = std::ranges::find_if(
        flags, [&](const Flag& flag) { return word == dashed(flag) || word == std::string{'-', flag.letter}; });
    const bool lacks_value =
        own != flags.end() && !own->value_name.empty() && (next == nullptr || is_a_flag(*next, flags));
    if (lacks_value && own->name == "resume") {
      arguments.insert(arguments.end(), {word, ""});
      continue;
    }
    if (lacks_value && word == "-c")
      return fail(Code::invalid_arguments, "-c needs its KEY=VALUE. --continue goes on with the latest session.");
    if (lacks_value && next == nullptr)
      return fail(Code::invalid_arguments, "{} needs its {}.", dashed(*own), own->value_name);
    const auto is_left_empty = [&](const Flag& flag) { return !flag.value_name.empty() && word == dashed(flag) + '='; };
    if (std::ranges::any_of(flags, is_left_empty)) {
      arguments.push_back(word.substr(0, word.size() - 1));
      arguments.emplace_back();
    } else {
      arguments.push_back(word);
    }
  }
  return arguments;
}

Result<GivenFlags> read_flags(std::span<const std::string> typed, std::span<const Flag> flags,
                              std::vector<std::string>& words) {
  std::vector<std::string> arguments = TRY(unambiguous(typed, flags));
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::map<const CLI::Option*, std::pair<const Flag*, std::size_t>> options;  // with how many values were taken
  for (const Flag& flag : flags) {
    // CLI11 compares each new flag with all the others, which would be a tenth of the start.
    const auto may_name_it = [&](const std::string& word) {
      return word.starts_with("--") ? word.contains(flag.name) : word.starts_with('-') && word.contains(flag.letter);
    };
    if (std::ranges::none_of(arguments, may_name_it)) continue;
    const std::string names = flag.letter == '\0' ? dashed(flag) : fmt::format("-{},--{}", flag.letter, flag.name);
    CLI::Option* option =
        flag.value_name.empty() ? app.add_flag(names)->disable_flag_override() : app.add_option(names);
    options[option->take_all()].first = &flag;
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Error& error) {
    return fail(Code::invalid_arguments, "{}. See `adze --help`.", error.what());
  }

  words = app.remaining();
  for (const std::string& word : words) {
    if (word.size() < 2 || !word.starts_with('-') || word.contains(' ')) continue;
    std::vector<std::string> names;
    std::ranges::transform(flags, std::back_inserter(names), dashed);
    const std::string name = word.substr(0, word.find('='));
    const auto* habit = std::ranges::find(foreign_flags, name, &ForeignFlag::first);
    const std::string hint =
        habit != foreign_flags.end() ? fmt::format(" adze has {}.", habit->second) : hint_at_nearest(name, names);
    return fail(Code::invalid_arguments, "There is no flag `{}`.{}", excerpt(word, 60),
                hint.empty() ? " See `adze --help`." : hint);
  }
  GivenFlags given;
  for (const CLI::Option* option : app.parse_order()) {
    auto& [flag, taken] = options.at(option);
    const std::string& value = option->results().at(taken++);
    if (flag->value_name.empty() && value != "true")
      return fail(Code::invalid_arguments, "{} takes no value.", dashed(*flag));
    // Else `-p --json` would send a flag to the model, and `--model --plan` would run outside plan mode.
    if (is_a_flag(value, flags)) {
      return fail(Code::invalid_arguments, "{} needs its {} right after it, not {}.", dashed(*flag), flag->value_name,
                  value);
    }
    given.emplace_back(*flag, value);
  }
  return given;
}

std::string flags_help(std::span<const Flag> flags) {
  std::string text;
  for (const Flag& flag : flags) {
    const std::string letter = flag.letter == '\0' ? "" : fmt::format("-{}, ", flag.letter);
    text += fmt::format("\n  {:23} {}", fmt::format("{}--{} {}", letter, flag.name, flag.value_name), flag.help);
  }
  return text;
}

// Out of habit, these would else go to the model as a prompt.
Result<> refuse_other_agents_command(std::span<const std::string> words) {
  const std::string_view lone = words.size() == 1 ? std::string_view(words[0]) : "";
  const std::string_view own = lone == "resume"                          ? "--resume"
                               : lone == "login" || lone == "logout"     ? "auth"
                               : words.size() == 2 && words[0] == "exec" ? "-p PROMPT"
                                                                         : "";
  if (own.empty()) return {};
  return fail(Code::invalid_arguments, "Here that is `adze {}`. To send `{}` to the model, put `--` before it.", own,
              words[0]);
}

Result<CommandLine> parse_for(const Subcommand* likely, const std::vector<std::string>& arguments) {
  const auto end_of_flags = std::ranges::find(arguments, "--");
  CommandLine line;
  std::vector<std::string>& words = line.invocation.words;
  const GivenFlags given = TRY(read_flags({arguments.begin(), end_of_flags}, every_flag(likely), words));
  const bool headless = std::ranges::any_of(given, [](const auto& flag) { return flag.first.name == "print"; });
  if (!words.empty() && !headless) line.command = find_subcommand(words.front());
  if (line.command != nullptr) words.erase(words.begin());
  if (line.command == nullptr && !headless) TRY(refuse_other_agents_command(words));
  if (end_of_flags != arguments.end()) words.insert(words.end(), end_of_flags + 1, arguments.end());

  for (const auto& [flag, value] : given) {
    const auto listed_in = [name = flag.name](const auto& flags) {
      return std::ranges::count(flags, name, &Flag::name) > 0;
    };
    if (!listed_in(common_flags()) && (line.command == nullptr || !listed_in(line.command->flags))) {
      return fail(Code::invalid_arguments, "{} belongs to another command. See `adze --help`.", dashed(flag));
    }
    line.invocation.flags[std::string(flag.name)].push_back(value);
  }
  line.invocation.options = TRY(options_from(given));
  return line;
}

}  // namespace

Result<CommandLine> parse_command_line(const std::vector<std::string>& arguments) {
  for (const std::string& word : arguments) {
    const Subcommand* likely = find_subcommand(word);
    if (likely == nullptr) continue;
    if (auto line = parse_for(likely, arguments); line && line->command == likely) return line;
  }
  return parse_for(nullptr, arguments);
}

bool asks_for_events(std::span<const std::string> arguments) {
  const std::span<const std::string> flags(arguments.begin(), std::ranges::find(arguments, "--"));
  const auto is_print = [](const std::string& word) { return word.starts_with("-p") || word.starts_with("--print"); };
  return std::ranges::count(flags, "--json") > 0 && std::ranges::any_of(flags, is_print);
}

std::string help_text(const Subcommand* command) {
  if (command != nullptr) {
    return fmt::format("Usage: adze {} {}\n\n{}.\n{}\n`adze --help` lists the flags that all commands share.",
                       command->name, command->usage, command->summary,
                       command->flags.empty() ? "" : flags_help(command->flags) + "\n");
  }
  std::string text =
      "adze, a coding agent for the terminal.\n\n"
      "Usage: adze [PROMPT]      work together, in the current folder\n"
      "       adze -p PROMPT     one run without questions\n"
      "       adze COMMAND ...\n\nCommands:";
  for (const Subcommand& row : subcommands()) text += fmt::format("\n  {:14}{}", row.name, row.summary);
  return text + "\n\nFlags:" + flags_help(common_flags());
}

}  // namespace adze

// A subcommand is a row of a table. It speaks through a Console, so the terminal's slash commands can run it too.
#pragma once

#include <map>
#include <span>

#include "app/runtime.hpp"

namespace adze {

namespace exit_code {
inline constexpr int done = 0;
inline constexpr int failed = 1;
inline constexpr int usage = 2;
inline constexpr int limit = 3;
inline constexpr int refused = 4;
inline constexpr int findings = 5;
inline constexpr int pending = 21;
inline constexpr int interrupted = 130;
}  // namespace exit_code

int exit_code_for(const Error& error);

class Console {
 public:
  virtual ~Console() = default;
  // The answer: whole lines, without the last ending. Control characters in it are made visible.
  virtual Result<> print(std::string_view text) = 0;
  virtual Result<> print_json(const Json& value) { return print(dump(value)); }
  // A remark beside the answer.
  virtual void tell(std::string_view text) = 0;
  // False, too, when nobody can be asked.
  virtual bool confirm(std::string_view question) = 0;
  // Nothing at the end of input, or once `until` fires.
  virtual std::optional<std::string> read_line(std::string_view question, const Cancel& until) = 0;
  virtual Cancel cancel() = 0;
};

struct Invocation {
  std::vector<std::string> words;  // after the subcommand's name
  // The flags that were given, by their long names without dashes, each with its values.
  std::map<std::string, std::vector<std::string>, std::less<>> flags;
  Options options;  // what the common flags say

  bool has(std::string_view flag) const { return flags.contains(flag); }
  // The last one given, or empty.
  std::string value(std::string_view flag) const;
  std::string word(std::size_t index) const { return index < words.size() ? words[index] : ""; }
};

struct Flag {
  std::string_view name;        // without dashes
  std::string_view value_name;  // empty for a switch
  std::string_view help;
  std::string_view setting;  // the setting that it sets, if any
  char letter = '\0';
};

struct Subcommand {
  std::string_view name;
  std::string_view usage;  // what follows the name
  std::string_view summary;
  // Gives the exit code. An error is printed, and `invalid_arguments` exits with 2.
  Result<int> (*run)(const Invocation&, Console&);
  std::vector<Flag> flags;  // beside the common ones
};

// For a command that was given the wrong words.
std::unexpected<Error> usage_error(const Subcommand& command);
// The real path of the invocation's workspace.
Result<Path> workspace_of(const Invocation& invocation);
// As they hold in that workspace. Their warnings are told.
Result<Settings> settings_of(const Invocation& invocation, Console& console);
// The user's file alone, without what a project or a flag adds, for a command that changes it.
Result<Json> users_own_settings();
// Prints a listing: one JSON array with `--json`, else the named members of each row in columns, or `when_empty`.
Result<int> print_listing(const Invocation& invocation, Console& console, const Json& rows,
                          std::initializer_list<std::string_view> columns, std::string_view when_empty);

}  // namespace adze

// One hook: a command of the user's, when it runs, and how it is told of a call. See docs/hooks.md.
#pragma once

#include "core/extension.hpp"
#include "os/run.hpp"
#include "policy/rule.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

// A hook that was written for another agent expects that one's names for tools, arguments and modes.
class HookDialect {
 public:
  virtual ~HookDialect() = default;

  // What a matcher is held against.
  virtual std::vector<std::string> names_of(const CallView& call) const = 0;
  // `tool_name` and `tool_input` for each run of the hook.
  virtual std::vector<Json> inputs_for(const CallView& call, const FolderSet& folders) const = 0;
  // Changes `arguments` as the hook changed one of those inputs.
  virtual Result<> update(Json& arguments, const CallView& call, const Json& input, const Json& updated,
                          const FolderSet& folders) const = 0;
  virtual Json response_for(const ToolResult& result, const Json& input) const = 0;
  virtual std::string_view name_of(Mode mode) const = 0;
};

struct Hook {
  std::string event;
  std::string matcher;
  std::function<bool(std::string_view name)> fits;
  const HookDialect* dialect = nullptr;  // null for adze's own
  std::vector<Rule> conditions;          // where there are any, a call must fit one
  std::string command;
  std::optional<std::vector<std::string>> arguments;  // with these, no shell runs
  Millis timeout{30'000};
  bool async = false;
  Path owner;  // the project folder whose file names it, if that is not the repository's root
  os::Variables variables;
};

// In its usual letter case; `invalid_arguments` for one that adze lacks.
Result<std::string> hook_event_named(std::string_view name);
bool is_about_calls(std::string_view event);

// What one or more hooks said, by their exit codes and their JSON.
struct HookVerdict {
  std::optional<std::string> objection;
  std::optional<std::string> question;  // a person is to decide
  std::optional<std::string> stop;      // the turn is to end
  std::string output;                   // what was printed that is no such JSON
  std::string context;                  // for the model
  std::vector<std::string> notices;     // for the person
  Json updated_input;

  static HookVerdict of(const Hook& hook, const Result<os::Finished>& finished);
  void add(HookVerdict other);
};

}  // namespace adze

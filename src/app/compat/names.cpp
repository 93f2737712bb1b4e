#include "app/compat/names.hpp"

#include "base/text.hpp"

namespace adze::compat {
namespace {

constexpr auto claude_tools = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Bash", "shell"},
    {"Bash", "process"},
    {"Read", "read_file"},
    {"Write", "write_file"},
    {"Edit", "edit_file"},
    {"MultiEdit", "edit_file"},
    {"NotebookEdit", "edit_notebook"},
    {"Grep", "grep"},
    {"Glob", "glob"},
    {"LS", "glob"},
    {"WebFetch", "web_fetch"},
    {"WebSearch", "web_search"},
    {"Agent", "subagent"},
    {"Task", "subagent"},
    {"TodoWrite", "todo"},
    {"Skill", "skill"},
    {"AskUserQuestion", "ask"},
});

// `git push:*` and `git push *` are the commands that start with those words. Any other text is a whole command.
Rule bash_rule(std::string_view inside) {
  if (inside == "*" || inside == ":*") return {Rule::Kind::tool, "shell"};
  const bool is_prefix = inside.ends_with(":*") || inside.ends_with(" *");
  const std::string_view start = trim(inside.substr(0, inside.size() - (is_prefix ? 2 : 0)));
  auto words = Rule::parse(fmt::format("shell({})", start));
  if (words && is_prefix) return std::move(*words);
  if (!words) return {Rule::Kind::line, fmt::format("{}{}", start, is_prefix ? " *" : "")};
  // Commands are compared without their quotes.
  words->words.insert(words->words.begin(), words->variables.begin(), words->variables.end());
  return {Rule::Kind::line, join(words->words, " ")};
}

Result<Rule> rule_with_brackets(std::string_view head, std::string_view inside, RuleUse use, const Path& project,
                                const Path& owner) {
  if (inside.empty()) return fail(Code::invalid_arguments, "Nothing stands between its brackets.");
  if (head == "Bash") return bash_rule(inside);
  const bool edits = head == "Edit" || head == "Write" || head == "MultiEdit" || head == "NotebookEdit";
  if (head != "Edit" && edits && use == RuleUse::grants)
    return fail(Code::invalid_arguments, "Only Edit(GLOB) grants changes to some files.");
  if (head == "Read" || edits) {
    return Rule{.kind = edits ? Rule::Kind::edit : Rule::Kind::read,
                .paths = TRY(PathPattern::parse(inside, project, owner))};
  }
  if (head == "WebFetch" && inside.starts_with("domain:"))
    return Rule::parse(fmt::format("fetch({})", inside.substr(inside.find(':') + 1)));
  if (inside == "*") return Rule{Rule::Kind::tool, tools_named(head).front()};
  if (head == "Agent" || head == "Task") return Rule{Rule::Kind::agent, std::string(inside)};
  return fail(Code::invalid_arguments, "adze cannot narrow {} that way.", head);
}

}  // namespace

std::vector<std::string> tools_named(std::string_view name) {
  std::vector<std::string> tools;
  for (const auto& [theirs, ours] : claude_tools) {
    if (theirs == name) tools.emplace_back(ours);
  }
  return tools;
}

std::vector<std::string> names_of_tool(std::string_view tool) {
  std::vector<std::string> names;
  for (const auto& [theirs, ours] : claude_tools) {
    // A hook for notebooks or for listings would not understand the input of another call.
    if (ours == tool && theirs != "NotebookEdit" && theirs != "LS") names.emplace_back(theirs);
  }
  return names;
}

Result<Rule> parse_rule(std::string_view text, RuleUse use, const Path& project, const Path& owner) {
  text = trim(text);
  if (text.starts_with("mcp__") && text.contains('*') && !text.contains('('))
    return Rule{Rule::Kind::tool, std::string(text)};
  const std::string_view head = text.substr(0, text.find('('));
  const std::vector<std::string> tools = tools_named(head);
  if (tools.empty() || (head != text && !text.ends_with(')'))) return Rule::parse(text, project);

  Result<Rule> rule = head == "Edit" ? Rule{Rule::Kind::edit} : Rule{Rule::Kind::tool, tools.front()};
  if (head != text)
    rule = rule_with_brackets(head, trim(text.substr(head.size() + 1, text.size() - head.size() - 2)), use, project,
                              owner);
  if (!rule)
    return fail(Code::invalid_arguments, "`{}` is no rule that adze can follow. {}", excerpt(text, 200),
                rule.error().message);
  rule->spelled = text;
  return rule;
}

bool is_model_alias(std::string_view name) {
  constexpr auto aliases = std::to_array<std::string_view>(
      {"", "inherit", "default", "best", "sonnet", "opus", "haiku", "fable", "opusplan"});
  return std::ranges::count(aliases, ascii_lower(name.substr(0, name.find('[')))) > 0;
}

}  // namespace adze::compat

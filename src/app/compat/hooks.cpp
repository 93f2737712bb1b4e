#include "app/compat/hooks.hpp"

#include <re2/re2.h>

#include "app/compat/dialect.hpp"
#include "app/compat/names.hpp"
#include "base/text.hpp"

namespace adze::compat {
namespace {

Result<Hook> hook_from(const std::string& event, const Json& group, const Json& entry, const Path& project) {
  const std::string& type = text_at(entry, "type");
  if (type != "command" && !type.empty())
    return fail(Code::unavailable, "adze runs only hooks of the type `command`, not `{}`.", excerpt(type, 40));
  if (text_at(entry, "shell") == "powershell")
    return fail(Code::unavailable, "adze runs hooks in bash, not in PowerShell.");
  // Nothing can interrupt the end of a session, so it does not wait for ten minutes.
  const double usual_seconds = event == "SessionEnd" ? 10 : 600;
  const double seconds = number_at(entry, "timeout").value_or(0);
  Hook hook{.event = event,
            .matcher = text_at(group, "matcher"),
            .command = text_at(entry, "command"),
            .timeout = from_seconds(seconds > 0 ? seconds : usual_seconds),
            .async = flag_at(entry, "async") || flag_at(entry, "asyncRewake")};
  if (trim(hook.command).empty()) return fail(Code::invalid_arguments, "It has no `command`.");
  if (at(entry, "args").is_array()) hook.arguments = texts_of(at(entry, "args"));
  if (const std::string& condition = text_at(entry, "if"); !condition.empty()) {
    if (!is_about_calls(event)) return fail(Code::invalid_arguments, "Its `if` can hold only for a call.");
    hook.conditions.push_back(TRY(parse_rule(condition, RuleUse::restricts, project, project)));
  }
  TRY(speak_claude(hook));
  return hook;
}

}  // namespace

bool names_claude_tool(std::string_view matcher) {
  static const RE2 word(R"((\w+))");
  re2::StringPiece rest(matcher.data(), matcher.size());
  for (std::string name; RE2::FindAndConsume(&rest, word, &name);) {
    if (!tools_named(name).empty()) return true;
  }
  return false;
}

Result<> speak_claude(Hook& hook) {
  hook.dialect = &claude_dialect();
  const bool ignored = hook.event == "Stop" || hook.event == "UserPromptSubmit";
  const std::string pattern(ignored || trim(hook.matcher) == "*" ? "" : trim(hook.matcher));
  if (!pattern.empty() &&
      ascii_lower(pattern).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-|, ") == std::string::npos) {
    hook.fits = [names = replace_all(pattern, ",", "|")](std::string_view name) {
      return std::ranges::any_of(split(names, '|'), [&](std::string_view each) { return trim(each) == name; });
    };
    return {};
  }
  const auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!regex->ok())
    return fail(Code::invalid_arguments, "Its matcher `{}` is no RE2 regex: {}.", excerpt(pattern, 60), regex->error());
  hook.fits = [regex](std::string_view name) { return RE2::PartialMatch(name, *regex); };
  return {};
}

std::vector<Hook> hooks_in(const Brought::HookTable& table, const Path& project, std::vector<std::string>& warnings) {
  std::vector<Hook> hooks;
  const auto warn = [&](std::string_view event, std::string_view why) {
    warnings.push_back(fmt::format("{}: a {} hook is not run. {}", table.file.native(), excerpt(event, 40), why));
  };
  constexpr std::string_view bad_form = R"(The form is {"hooks": {EVENT: [{"matcher": …, "hooks": […]}]}}.)";
  if (!table.events.is_object() && !table.events.empty()) warn("listed", bad_form);
  for (const auto& [name, groups] : members_of(table.events)) {
    if (groups.empty() || (name == "description" && groups.is_string())) continue;
    const auto event = hook_event_named(name);
    if (!event || !groups.is_array()) warn(name, event ? bad_form : "adze has no such event.");
    for (const Json& group : event ? list_of(groups) : list_of({})) {
      const Json& matcher = at(group, "matcher");
      if (!at(group, "hooks").is_array() || (!matcher.is_string() && !matcher.empty())) {
        warn(name, bad_form);
        continue;
      }
      for (const Json& entry : list_at(group, "hooks")) {
        auto hook = hook_from(*event, group, entry, table.owner.empty() ? project : table.owner);
        if (!hook) {
          warn(name, hook.error().message);
          continue;
        }
        hook->owner = table.owner;
        if (!table.plugin.empty()) hook->variables["CLAUDE_PLUGIN_ROOT"] = table.plugin;
        hooks.push_back(std::move(*hook));
      }
    }
  }
  return hooks;
}

}  // namespace adze::compat

#include <re2/re2.h>

#include "app/compat/hooks.hpp"
#include "app/wiring.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

Result<Hook> hook_of_setting(const Json& table) {
  for (const auto& [key, value] : members_of(table)) {
    const bool seconds = key == "timeout_seconds";
    if (seconds ? value.is_number() && value > 0 : value.is_string()) continue;
    return fail(Code::invalid_arguments, "A hook's `{}` must be {}, not {}.", key,
                seconds ? "a number above 0" : "a string", excerpt(dump(value), 60));
  }
  Hook hook{.event = TRY(hook_event_named(text_at(table, "event"))),
            .matcher = text_at(table, "matcher"),
            .command = text_at(table, "command"),
            .timeout = from_seconds(number_at(table, "timeout_seconds").value_or(30))};
  const auto regex = std::make_shared<const RE2>(hook.matcher == "*" ? "" : hook.matcher, RE2::Quiet);
  if (!regex->ok()) return fail(Code::invalid_arguments, "A hook's `matcher` is no regex: {}.", regex->error());
  if (trim(hook.command).empty()) return fail(Code::invalid_arguments, "A {} hook has no `command`.", hook.event);
  hook.fits = [regex](std::string_view name) { return RE2::PartialMatch(name, *regex); };
  if (is_about_calls(hook.event) && compat::names_claude_tool(hook.matcher)) TRY(compat::speak_claude(hook));
  return hook;
}

}  // namespace

Result<> start_hooks(Runtime& runtime) {
  HookSetup& setup = runtime.hooks;
  setup = {.environment = runtime.environment,
           .mode = [&gate = *runtime.gate] { return gate.mode(); },
           .match = std::bind_front(&UserPolicy::match, runtime.policy.get()),
           .project = runtime.lead->place->project().root(),
           .cleared = runtime.options.cleared};
  for (const Json& table : list_of(runtime.settings.get("hooks"))) setup.hooks.push_back(TRY(hook_of_setting(table)));

  const compat::Brought& brought = runtime.settings.brought();
  if (brought.hooks_are_off) return {};
  std::vector<std::string> warnings;
  for (const auto& table : brought.hooks) {
    for (Hook& hook : compat::hooks_in(table, setup.project, warnings)) {
      // As in Claude Code, a hook that two files name runs once.
      const auto is_same = [&](const Hook& other) {
        return other.conditions == hook.conditions &&
               std::tie(other.event, other.matcher, other.command, other.arguments, other.variables) ==
                   std::tie(hook.event, hook.matcher, hook.command, hook.arguments, hook.variables);
      };
      if (std::ranges::none_of(setup.hooks, is_same)) setup.hooks.push_back(std::move(hook));
    }
  }
  for (std::string& warning : warnings) runtime.notify(std::move(warning));
  return {};
}

}  // namespace adze

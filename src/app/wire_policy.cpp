#include "app/compat/names.hpp"
#include "app/rules.hpp"
#include "app/wiring.hpp"
#include "app/workplace.hpp"
#include "base/text.hpp"
#include "policy/mode_notice.hpp"
#include "policy/review.hpp"

namespace adze {
namespace {

// The user wrote that command, and it runs in the same sandbox after each answer anyway.
bool is_users_check(const Runtime& runtime, const ToolCall& call) {
  Json arguments = parse_json(call.arguments).value_or(Json());
  if (!runtime.check || call.name != "shell" || !arguments.is_object()) return false;
  arguments.erase("timeoutSeconds");
  return arguments == Json{{"command", runtime.settings.text("check.command")}};
}

std::optional<std::string> review_with_model(Runtime& runtime, const ApprovalRequest& request, const Cancel& cancel) {
  if (is_users_check(runtime, request.call)) return std::nullopt;
  if (!runtime.model.load()) return "There is no model to review it.";
  const CancelScope scope(cancel, after(review_timeout));
  const auto model = runtime.model_named(runtime.settings.text("model.review"), scope.token());
  if (!model) return model.error().message;
  return review_call(runtime.agent().context(), **model, request, scope.token());
}

// Plugins, and whatever a settings file or a folder of hooks is a link to.
std::vector<Path> guarded_places(const Settings& settings) {
  std::vector<Path> places;
  for (const auto& plugin : settings.brought().plugins) {
    // Someone who develops a plugin has it as the workspace.
    const bool is_workspace = is_within(settings.project().workspace, plugin.folder);
    for (const char* part : {"hooks", ".claude-plugin"})
      places.push_back(is_workspace ? plugin.folder / part : plugin.folder);
  }
  const auto add_target = [&](const Path& path) {
    if (Path real = real_path(path); real != path) places.push_back(std::move(real));
  };
  for (const auto& [file, content] : settings.project().contents) add_target(file);
  for (const Path& file : settings.brought().files) {
    add_target(file);
    add_target(file.parent_path() / "hooks");
  }
  return places;
}

bool fits_no_tool(const Hook& hook, const std::vector<std::string>& tools) {
  if (!is_about_calls(hook.event) || hook.matcher.contains("mcp")) return false;  // a server's tools come later
  return std::ranges::none_of(tools, [&](const std::string& tool) {
    return hook.fits(tool) || (hook.dialect != nullptr && std::ranges::any_of(compat::names_of_tool(tool), hook.fits));
  });
}

}  // namespace

Result<> start_policy(Runtime& runtime, Workspace workspace) {
  const Settings& settings = runtime.settings;
  const auto warn = [&](std::string text) { runtime.notify(std::move(text)); };
  UserRules rules{.guarded = guarded_places(settings)};
  rules.allowed = TRY(rules_in(settings, "allow", warn));
  rules.denied = TRY(rules_in(settings, "deny", warn));
  rules.asked = TRY(rules_in(settings, "ask", warn));
  const Path root = workspace.root();
  std::shared_ptr<Workplace> place = TRY(open_workplace(runtime, rules, std::move(workspace), root));
  runtime.lead = std::make_unique<Scope>(runtime, std::move(place));

  const auto store = settings.is_bare() ? std::nullopt : std::optional(GrantStore(root));
  if (const auto stored = store ? store->load() : std::vector<Rule>(); !stored) warn(stored.error().message);
  runtime.policy = std::make_unique<UserPolicy>(std::move(rules), store, runtime.tools(), runtime.folders());
  runtime.gate = std::make_unique<Gate>(*runtime.policy, runtime.starting_mode(),
                                        std::bind_front(review_with_model, std::ref(runtime)));
  return furnish_main_workplace(runtime);
}

void warn_of_idle_guards(const Runtime& runtime) {
  const UserRules& rules = runtime.policy->rules();
  for (const auto* list : {&rules.allowed, &rules.asked, &rules.denied}) {
    for (const Rule& rule : *list) {
      if (rule.kind != Rule::Kind::tool || !rule.spelled.empty() || rule.pattern.starts_with("mcp__")) continue;
      if (const auto tool = runtime.tools().find(rule.pattern); !tool) {
        runtime.notify(fmt::format("The rule `{}` matches nothing. {}", rule.pattern, tool.error().message));
      }
    }
  }
  if (runtime.hooks.hooks.empty()) return;
  std::vector<std::string> names = runtime.tools().known_names();
  for (const auto& tool : runtime.tools().all()) {
    for (const std::string& alias : tool->aliases) names.push_back(alias.substr(0, alias.find(':')));
  }
  for (const Hook& hook : runtime.hooks.hooks) {
    if (fits_no_tool(hook, names))
      runtime.notify(fmt::format("The matcher `{}` of a {} hook fits no tool.", excerpt(hook.matcher, 80), hook.event));
  }
}

Result<> wire_policy(Scope& scope) {
  scope.extensions.push_back(mode_notice(*scope.session.gate));
  return {};
}

}  // namespace adze

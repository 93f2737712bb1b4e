#include "app/keys.hpp"
#include "app/models.hpp"
#include "app/wiring.hpp"
#include "app/workplace.hpp"
#include "extensions/check_feeds.hpp"
#include "extensions/checkpoints.hpp"
#include "extensions/compaction.hpp"
#include "extensions/fallback.hpp"
#include "extensions/hide_keys.hpp"
#include "extensions/offered_hints.hpp"
#include "extensions/retry.hpp"
#include "extensions/set_aside.hpp"
#include "extensions/truncation.hpp"
#include "providers/http_model.hpp"
#include "tools/agent/results.hpp"
#include "tools/code/code.hpp"

namespace adze {

Result<> wire_context(Scope& scope) {
  const Runtime& session = scope.session;
  const Settings& settings = session.settings;
  scope.hooks = std::make_shared<Hooks>(session.hooks, scope.folders(), child_watcher(*scope.place));
  const auto compaction = std::make_shared<Compaction>(settings.flag("extensions.compaction"),
                                                       settings.number("model.context_window").has_value(),
                                                       std::bind_front(&Hooks::before_compaction, scope.hooks));
  scope.compact = [&scope, compaction](std::string_view focus, const Cancel& cancel) {
    return compaction->compact_now(scope.agent->context(), focus, cancel);
  };

  Extensions& extensions = scope.extensions;
  if (scope.parent == nullptr) extensions.push_back(std::make_shared<CheckFeeds>(scope.folders()));
  if (scope.place->checkpoints) extensions.push_back(scope.place->checkpoints);
  if (std::vector<std::string> names = settings.texts("model.fallback"); !names.empty()) {
    const auto use = [&scope](AgentContext& agent, std::shared_ptr<Model> model) {
      if (scope.parent == nullptr) scope.session.model = model;  // reviews and new workers follow the main agent
      agent.model = std::move(model);
    };
    const auto connect = [&session, usual = std::string()](const std::string& name, const Cancel& cancel) mutable {
      if (usual.empty()) usual = session.model.load()->provider();
      return connect_model(session.settings, fallback_choice(session.settings, name, usual), cancel);
    };
    extensions.push_back(std::make_shared<Fallback>(std::move(names), connect, use));
  }
  // Truncation comes last, so that it sees what the others add and never keeps a key.
  extensions.insert(extensions.end(),
                    {set_aside_refused_blocks(), compaction, offered_hints_only(scope.tools), scope.hooks});
  // After the hooks, which may format what was written.
  const Json& diagnostics = settings.get("code.diagnostics");
  if (diagnostics.is_null() ? session.options.kind == SessionKind::conversation : diagnostics == true)
    extensions.push_back(code::errors_after_changes(scope.place->language_servers,
                                                    from_seconds(settings.number("code.wait_seconds").value_or(0))));
  extensions.push_back(hide_keys([&session] { return keys_to_hide(session.settings, *session.environment); }));
  if (settings.flag("extensions.retry")) extensions.push_back(std::make_shared<RetryCalls>());
  if (settings.flag("extensions.truncation")) extensions.push_back(truncation(scope.tools));

  const auto window = static_cast<std::int64_t>(settings.number("model.context_window").value_or(default_window));
  scope.tools.add(read_tool_result_tool());
  scope.tools.add(context_tool(window, compaction_wanted));
  return {};
}

}  // namespace adze

#include "app/keys.hpp"
#include "app/wiring.hpp"
#include "extensions/checkpoints.hpp"
#include "extensions/compaction.hpp"
#include "extensions/hide_keys.hpp"
#include "extensions/offered_hints.hpp"
#include "extensions/retry.hpp"
#include "extensions/set_aside.hpp"
#include "extensions/truncation.hpp"
#include "providers/http_model.hpp"
#include "tools/agent/results.hpp"

namespace adze {

Result<> wire_context(Scope& scope) {
  const Runtime& session = scope.session;
  const Settings& settings = session.settings;
  scope.hooks = std::make_shared<Hooks>(session.hooks, scope.folders());
  const auto compaction = std::make_shared<Compaction>(settings.flag("extensions.compaction"),
                                                       settings.number("model.context_window").has_value(),
                                                       std::bind_front(&Hooks::before_compaction, scope.hooks));
  scope.compact = [&scope, compaction](std::string_view focus, const Cancel& cancel) {
    return compaction->compact_now(scope.agent->context(), focus, cancel);
  };

  Extensions& extensions = scope.extensions;
  if (scope.place->checkpoints) extensions.push_back(scope.place->checkpoints);
  // Truncation comes last, so that it sees what the others add and never keeps a key.
  extensions.insert(extensions.end(),
                    {compaction, set_aside_refused_blocks(), offered_hints_only(scope.tools), scope.hooks,
                     hide_keys([&session] { return keys_to_hide(session.settings, *session.environment); })});
  if (settings.flag("extensions.retry")) extensions.push_back(std::make_shared<RetryCalls>());
  if (settings.flag("extensions.truncation")) extensions.push_back(truncation(scope.tools));

  const auto window = static_cast<std::int64_t>(settings.number("model.context_window").value_or(default_window));
  scope.tools.add(read_tool_result_tool());
  scope.tools.add(context_tool(window, compaction_wanted));
  return {};
}

}  // namespace adze

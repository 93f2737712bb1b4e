#include "app/keys.hpp"
#include "app/wiring.hpp"
#include "extensions/compaction.hpp"
#include "extensions/hide_keys.hpp"
#include "extensions/hooks.hpp"
#include "extensions/lost_workspace.hpp"
#include "extensions/offered_hints.hpp"
#include "extensions/retry.hpp"
#include "extensions/set_aside.hpp"
#include "extensions/truncation.hpp"
#include "providers/http_model.hpp"
#include "tools/agent/load_tools.hpp"
#include "tools/agent/results.hpp"

namespace adze {

Result<> wire_context(Runtime& runtime) {
  const Settings& settings = runtime.settings;
  const std::shared_ptr<Hooks> hooks = TRY(Hooks::from(settings.get("hooks"), runtime.workspace));
  const auto compaction = std::make_shared<Compaction>(settings.flag("extensions.compaction"),
                                                       settings.number("model.context_window").has_value(),
                                                       std::bind_front(&Hooks::before_compaction, hooks));
  runtime.compact = [&runtime, compaction](std::string_view focus, const Cancel& cancel) {
    return compaction->compact_now(runtime.agent->context(), focus, cancel);
  };

  // Truncation comes last, so that it sees what the others add and never keeps a key.
  Extensions& extensions = runtime.extensions;
  extensions.insert(extensions.begin(), std::make_shared<LostWorkspace>(runtime.workspace));
  extensions.insert(extensions.end(), {compaction, set_aside_refused_blocks(), offered_hints_only(runtime.tools), hooks,
                                       hide_keys(keys_to_hide(settings.texts("shell.pass_env")))});
  if (settings.flag("extensions.retry")) extensions.push_back(std::make_shared<RetryCalls>());
  if (settings.flag("extensions.truncation")) extensions.push_back(truncation(runtime.tools));

  const auto window = static_cast<std::int64_t>(settings.number("model.context_window").value_or(default_window));
  runtime.tools.add(read_tool_result_tool());
  runtime.tools.add(context_tool(window, compaction_wanted));
  runtime.tools.add(load_tools_tool(runtime.tools));
  return {};
}

}  // namespace adze

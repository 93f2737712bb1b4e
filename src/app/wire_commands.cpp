// The tools that run code, and the user's check.
#include "app/wiring.hpp"
#include "app/workplace.hpp"
#include "base/text.hpp"
#include "tools/exec/check.hpp"
#include "tools/exec/process/process_tool.hpp"
#include "tools/exec/repl/repl_tools.hpp"
#include "tools/exec/sandbox_news.hpp"
#include "tools/exec/shell.hpp"

namespace adze {
namespace {

// One table serves all agents, so that the ids and the limit are the session's.
void start_processes(Runtime& runtime) {
  runtime.processes = std::make_shared<ProcessTable>(std::bind_front(&Runtime::hide_keys, &runtime));
  runtime.job_lists.emplace_back([weak = std::weak_ptr(runtime.processes)] {
    std::vector<BackgroundJob> jobs;
    if (const auto table = weak.lock()) {
      for (auto& [id, command] : table->running())
        jobs.push_back({id, "process", std::move(command), stopper(weak, id)});
    }
    return jobs;
  });
}

void start_check(Runtime& runtime) {
  const Settings& settings = runtime.settings;
  if (trim(settings.text("check.command")).empty() || runtime.options.kind != SessionKind::conversation) return;
  runtime.check = std::make_shared<Check>(
      Check::Options{settings.text("check.command"), static_cast<int>(settings.number("check.rounds").value_or(0)),
                     settings.number("check.timeout_seconds").value_or(0),
                     std::bind_front(&Runtime::hide_keys, &runtime), child_watcher(*runtime.lead->place)},
      runtime.folders(), runtime.lead->place->launcher, runtime.hooks.mode);
}

void add_repls(Scope& scope) {
  const auto repl_of = [&](Repl::Finder finder) {
    return std::make_shared<Repl>(scope.place->launcher, std::move(finder));
  };
  // A worker's copy has no virtual environment of its own, since git ignores that.
  const auto python_finder = [root = scope.session.workspace().root()] { return find_python(root); };
  if (const auto python = python_finder()) {
    scope.tools.add(pykernel_tool(repl_of(python_finder)));
  } else {
    scope.tools.add_absent("pykernel", python.error().message);
  }
  if (const auto javascript = find_javascript()) {
    scope.tools.add(bun_repl_tool(repl_of(find_javascript), *javascript));
  } else {
    scope.tools.add_absent("bun_repl", javascript.error().message);
  }
}

}  // namespace

Result<> wire_commands(Scope& scope) {
  Runtime& session = scope.session;
  if (scope.parent == nullptr) {
    start_processes(session);
    start_check(session);
  }
  scope.tools.add(shell_tool(scope.place->launcher, session.processes,
                             session.settings.number("shell.foreground_seconds").value_or(0)));
  scope.tools.add(process_tool(scope.place->launcher, session.processes));
  scope.leases.emplace_back(session.processes.get(),
                            [name = scope.name](ProcessTable* table) { table->dismiss(name); });
  scope.extensions.push_back(sandbox_news(scope.place->launcher->sandbox()));
  if (session.check) scope.extensions.push_back(session.check);
  add_repls(scope);
  return {};
}

}  // namespace adze

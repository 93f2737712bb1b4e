// The tools with which the main agent delegates, plans and asks.
#include "app/wiring.hpp"
#include "app/workers.hpp"
#include "tools/agent/ask.hpp"
#include "tools/agent/subagent.hpp"
#include "tools/agent/todo.hpp"

namespace adze {

Result<> wire_workers(Scope& scope) {
  Runtime& session = scope.session;
  const auto pool = std::make_shared<WorkerPool>(worker_source(session));
  Tool tool = subagent_tool(pool, session.agents.catalogue());
  tool.loaded_in = Mode::orchestrate;
  tool.deferred = session.starting_mode() != tool.loaded_in;
  scope.tools.add(std::move(tool));
  session.job_lists.emplace_back([weak = std::weak_ptr(pool)] {
    std::vector<BackgroundJob> jobs;
    if (const auto held = weak.lock()) {
      for (const WorkerPool::Listed& worker : held->running())
        jobs.push_back({worker.name, "worker", worker.title,
                        [stopping = worker.stopping]() mutable { stopping.request_stop(); }, worker.inbox});
    }
    return jobs;
  });

  scope.tools.add(todo_tool());
  if (session.host.attended()) {
    scope.tools.add(ask_tool());
  } else {
    scope.tools.add_absent("ask", "Nobody can answer here. Choose what seems best, and say what you chose.");
  }
  return {};
}

}  // namespace adze

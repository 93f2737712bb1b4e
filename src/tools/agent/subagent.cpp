// The `subagent` tool.
#include "tools/agent/subagent.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

constexpr int most_worker_steps = 10'000;

Result<Prepared> prepare_subagent(const std::shared_ptr<WorkerPool>& pool, const Json& arguments) {
  Assignment assignment{.task = text_at(arguments, "task"),
                        .model = std::string(trim(text_at(arguments, "model"))),
                        .agent = std::string(trim(text_at(arguments, "agent"))),
                        .isolated = flag_at(arguments, "isolated")};
  if (trim(assignment.task).empty()) return fail(Code::invalid_arguments, "`task` is empty.");
  if (arguments.contains("maxSteps")) assignment.max_steps = static_cast<int>(integer_at(arguments, "maxSteps"));
  assignment.title = trim(text_at(arguments, "title"));
  if (assignment.title.empty()) assignment.title = trim(assignment.task);
  assignment.title = excerpt(assignment.title.substr(0, assignment.title.find('\n')), 48);
  const bool background = flag_at(arguments, "background");

  std::string preview = assignment.task;
  if (!assignment.model.empty()) preview += "\nModel: " + assignment.model;
  if (!assignment.agent.empty()) preview += "\nAgent: " + assignment.agent;
  if (assignment.isolated) preview += "\nIn a copy of the files, which is merged back";
  if (assignment.max_steps) preview += fmt::format("\nSteps: up to {}", *assignment.max_steps);
  return Prepared{.effects = {.tier = Tier::execute,
                              .delegates = true,
                              .unverified = true,
                              .agent = assignment.agent.empty() ? "general-purpose" : assignment.agent},
                  .subject = excerpt(assignment.task, 200),
                  .preview = std::move(preview),
                  .run = [=](CallContext& call) {
                    return background ? pool->start(assignment, call) : pool->run(assignment, call);
                  }};
}

}  // namespace

Tool subagent_tool(std::shared_ptr<WorkerPool> pool, std::string_view agents) {
  return {
      .name = "subagent",
      .summary = "delegate to parallel workers",
      .description =
          "Give a task to a fresh worker with your tools, and get its answer. It sees nothing of this conversation. "
          "Several calls in one reply run side by side: give them different files, or set isolated. Named agents:" +
          std::string(agents),
      .params = {{.name = "task", .about = "All it must know, and what to report", .required = true},
                 {.name = "title", .about = "A few words, for the user"},
                 {.name = "agent", .about = "A named agent"},
                 {.name = "isolated",
                  .type = Type::boolean,
                  .about = "Work in a copy of the files, merged back at the end"},
                 {.name = "model", .about = "Default: yours"},
                 {.name = "background", .type = Type::boolean, .about = "Return now; the answer comes as a notice"},
                 {.name = "maxSteps", .type = Type::integer, .min = 1, .max = most_worker_steps}},
      .waits_for_worker = true,
      .prepare = [pool = std::move(pool)](const Json& arguments,
                                          CallContext& /*context*/) { return prepare_subagent(pool, arguments); },
  };
}

}  // namespace adze

// `adze agents`
#include "app/agents.hpp"
#include "base/text.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

Result<int> list_agents(const Invocation& invocation, Console& console) {
  if (invocation.words.size() > 1 || (!invocation.words.empty() && invocation.word(0) != "list"))
    return usage_error(agents_command());
  const Settings settings = TRY(settings_of(invocation, console));
  const Agents agents(settings, TRY(Workspace::open(project_root(settings.project().workspace))));
  for (const std::string& warning : agents.warnings()) console.tell(warning);
  Json rows;
  for (const AgentDefinition& agent : agents.all()) {
    rows.push_back({{"id", agent.name},
                    {"description", invocation.has("json") ? agent.description : excerpt(agent.description, 100)},
                    {"path", agent.file.empty() ? Json() : Json(to_utf8(agent.file))}});
  }
  return print_listing(invocation, console, rows, {"id", "description"}, "");
}

}  // namespace

Subcommand agents_command() { return {"agents", "[--json]", "List the named agents", list_agents}; }

}  // namespace adze

#include "app/wiring.hpp"

#include "base/text.hpp"
#include "extensions/endings.hpp"
#include "extensions/lost_workspace.hpp"
#include "extensions/repetition.hpp"
#include "tools/agent/load_tools.hpp"
#include "workspace/picture.hpp"

namespace adze {
namespace {

struct Wiring {
  enum class For : std::uint8_t { each_agent, main_agent };

  Result<> (*add)(Scope&);
  For whom = For::each_agent;  // a worker borrows the tools that are made for the main agent alone
};

// Tools are listed, and extensions called, in this order.
constexpr auto wirings = std::to_array<Wiring>({
    {wire_policy},
    {wire_instructions},
    {wire_files},
    {wire_commands},
    {wire_workers, Wiring::For::main_agent},
    {wire_publishing},
    {wire_skills},
    {wire_memory, Wiring::For::main_agent},
    {wire_web, Wiring::For::main_agent},
    {wire_media},
    {wire_mcp},
    {wire_context},
});

}  // namespace

Result<> wire(Scope& scope) {
  const Runtime& session = scope.session;
  scope.extensions.push_back(true_endings());
  if (session.settings.flag("extensions.repetition")) scope.extensions.push_back(repetition_guard());
  scope.extensions.push_back(std::make_shared<LostWorkspace>(scope.workspace()));
  std::ranges::copy(session.options.extensions, std::back_inserter(scope.extensions));
  for (const auto& [add, whom] : wirings) {
    if (whom == Wiring::For::each_agent || scope.parent == nullptr) TRY(add(scope));
  }
  if (scope.parent != nullptr) scope.tools.follow(scope.parent->tools);
  scope.tools.restrict_to(scope.profile);
  // Last, since it lists the tools that are left. A parent that was given a closed set of tools has none to load.
  if (scope.parent == nullptr || scope.tools.find("load_tools")) scope.tools.add(load_tools_tool(scope.tools));
  return {};
}

Result<> start_agent(Scope& scope, AgentContext context, std::unique_ptr<SessionLog> log) {
  context.name = scope.name;
  context.profile = scope.profile;
  context.transcript = TRY(Transcript::open(std::move(log)));
  context.on_wait = [&scope](Wait reason, const std::string& about) {
    scope.hooks->on_wait(scope.agent->context(), reason, about);
  };
  auto system = [&scope] {
    std::vector<std::string> sections;
    sections.reserve(scope.prompt_sections.size() + 1);
    for (const auto& section : scope.prompt_sections) sections.push_back(section());
    sections.push_back(picture_of(scope.workspace()));
    sections.push_back(scope.profile.prompt);
    std::ranges::move(scope.session.settings.texts("prompt.append"), std::back_inserter(sections));
    std::erase(sections, "");
    return join(sections, "\n\n");
  };
  scope.agent = std::make_unique<Agent>(std::move(context), *scope.session.gate, scope.extensions, std::move(system));
  return {};
}

}  // namespace adze

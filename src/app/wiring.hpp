// Each capability's share of assemble(): from settings to its tools, extensions and words in the system prompt. They
// run before the agent exists. What they register may keep a reference to the scope, and use its agent later.
#pragma once

#include "app/runtime.hpp"

namespace adze {

// For a BackgroundJob, which a screen may keep for longer than its owner lives.
template <class Owner>
std::function<void()> stopper(const std::weak_ptr<Owner>& owner, const std::string& id) {
  return [owner, id] {
    if (const auto held = owner.lock()) held->stop(id);
  };
}

// Makes the policy, the gate, and the main agent's scope with its folders.
Result<> start_policy(Runtime& runtime, Workspace workspace);
Result<> start_hooks(Runtime& runtime);
// A misspelt rule or matcher would guard nothing, in silence. This needs all tools to be known.
void warn_of_idle_guards(const Runtime& runtime);

// Gives the scope its tools, extensions and prompt. A worker gets no tool that its parent lacks.
Result<> wire(Scope& scope);
Result<> start_agent(Scope& scope, AgentContext context, std::unique_ptr<SessionLog> log);

Result<> wire_policy(Scope& scope);
Result<> wire_instructions(Scope& scope);
Result<> wire_files(Scope& scope);
Result<> wire_commands(Scope& scope);
Result<> wire_workers(Scope& scope);
Result<> wire_media(Scope& scope);
Result<> wire_publishing(Scope& scope);
Result<> wire_memory(Scope& scope);
Result<> wire_web(Scope& scope);
Result<> wire_skills(Scope& scope);
Result<> wire_mcp(Scope& scope);
// Last of all, since it caps what the other extensions add.
Result<> wire_context(Scope& scope);

}  // namespace adze

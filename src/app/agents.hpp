// Named agents: Markdown files that give a worker, or the main agent, a prompt and fewer rights. See docs/workers.md.
#pragma once

#include "app/settings.hpp"
#include "core/profile.hpp"
#include "policy/user_policy.hpp"
#include "workspace/workspace.hpp"

namespace adze {

struct AgentDefinition {
  std::string name;
  std::string description;
  Path file;  // empty for one that is built in
  bool of_project = false;
  std::string prompt;
  std::optional<std::vector<std::string>> tools;  // nothing for all
  std::vector<std::string> disallowed;
  std::string model;
  std::optional<int> max_steps;
  bool plans_only = false;
  bool isolated = false;
  bool has_hooks = false;  // in its front matter, which adze does not follow
};

Result<AgentDefinition> parse_agent(std::string_view content, const Path& file);

// It keeps references to all three.
Profile profile_of(const AgentDefinition& agent, const UserPolicy& policy, const Path& project);

// Thread-safe.
class Agents {
 public:
  Agents() = default;
  // The project's win over the home folder's, and those over plugins' and the built-in ones. With `--bare` the first
  // two count only if an agent is `named`.
  Agents(const Settings& settings, const Workspace& project, bool named = false);

  const std::vector<AgentDefinition>& all() const { return agents_; }
  // Of each file that was skipped.
  const std::vector<std::string>& warnings() const { return warnings_; }
  // In any letter case. Null when there is none.
  const AgentDefinition* find(std::string_view name) const;
  // A line for each, for the model.
  std::string catalogue() const;
  // `invalid_arguments` names the agents that there are.
  Result<const AgentDefinition*> named(std::string_view name) const;

 private:
  void scan(const Path& folder, const Workspace* project, const compat::Brought::Plugin* plugin = nullptr);

  std::vector<AgentDefinition> agents_;
  std::vector<std::string> warnings_;
};

}  // namespace adze

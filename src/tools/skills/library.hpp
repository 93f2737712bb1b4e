// The skills that a workspace has: folders with a SKILL.md, as agentskills.io describes them, and commands, which are
// skills of one file that only the user starts. Thread-safe.
#pragma once

#include "core/tool.hpp"
#include "workspace/workspace.hpp"

namespace adze::skills {

struct Skill {
  std::string name;
  std::string description;
  Path file;  // its SKILL.md, or a command's own file
  bool enabled = true;
  bool for_model = true;
  bool for_user = true;

  bool is_command = false;
  std::string short_name;  // of `sub:NAME` or `PLUGIN:NAME`; it serves where no other has it
  Path plugin;             // the folder of the plugin that it comes from
  bool of_project = false;
  std::string argument_hint;
  std::string model;
  std::optional<std::string> agent;  // it runs in a worker: this named agent, or the usual one
  std::vector<std::string> allowed_tools;
  bool has_hooks = false;  // in its front matter, which adze does not follow
};

// A folder of skills, or of commands.
struct Source {
  Path folder;
  bool commands = false;
  const Workspace* project = nullptr;  // that its files must lie in; null for the user's own
  Path plugin;
  std::string plugin_name;
};

class Library {
 public:
  // The first of a name wins.
  Library(std::span<const Source> sources, std::span<const std::string> disabled);

  // Sorted by name.
  const std::vector<Skill>& all() const { return skills_; }
  // Of each file that was passed over, with its path and the reason.
  const std::vector<std::string>& warnings() const { return warnings_; }
  // In any letter case. Null when there is none.
  const Skill* find(std::string_view name) const;

  // For the system prompt: names and descriptions. Empty when the model has none to choose from.
  std::string catalogue() const;

 private:
  void scan(const Source& source);
  void add(const Path& file, const Source& source);

  std::vector<Skill> skills_;
  std::vector<std::string> warnings_;
};

// As it is on the disk now, without front matter, and with the paths of its folder and its plugin filled in.
Result<std::string> body_of(const Skill& skill);
// Puts before a skill's body where its folder is, and what else that holds.
std::string introduced(const Skill& skill, std::string_view body);

// Each call gets the library anew, so a skill that was written a moment ago works.
Tool skill_tool(std::function<Library()> library, Protection protection);

}  // namespace adze::skills

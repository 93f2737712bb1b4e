// What belongs to one agent, and where it works. An agent is made from a profile and such a scope.
#pragma once

#include "core/agent.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

class Checkpoints;
class Hooks;
class Instructions;
class Launcher;
class SearchIndexes;
struct Runtime;
namespace code {
class Servers;
}

// Folders, with all that depends on them. A worker shares its parent's, unless it is isolated. Thread-safe.
struct Workplace {
  explicit Workplace(Workspace workspace) : folders(std::move(workspace)) {}

  // The repository that holds the workspace, or else the workspace.
  const Workspace& project() const { return repository ? *repository : folders.main(); }

  FolderSet folders;
  std::optional<Workspace> repository;
  std::shared_ptr<const Launcher> launcher;
  std::shared_ptr<SearchIndexes> indexes;
  std::shared_ptr<code::Servers> language_servers;
  std::shared_ptr<Checkpoints> checkpoints;  // null where undo is off, and in a worker's copy, whose merge is undone
};

struct Scope {
  Scope(Runtime& its_session, std::shared_ptr<Workplace> its_place)
      : session(its_session), place(std::move(its_place)) {}

  Runtime& session;
  const Scope* parent = nullptr;  // null for the main agent
  std::string name;               // of a worker
  std::shared_ptr<Workplace> place;
  Profile profile;

  Toolbox tools;
  Extensions extensions;
  // Parts of the system prompt, in order. Each is asked once, and may be empty.
  std::vector<std::function<std::string()>> prompt_sections;
  std::shared_ptr<Instructions> instructions;
  std::shared_ptr<Hooks> hooks;
  // Compacts the history now, between turns. `focus` may be empty.
  std::function<Result<>(std::string_view focus, const Cancel& cancel)> compact;
  std::unique_ptr<Agent> agent;
  // What it started ends when these are destroyed.
  std::vector<std::shared_ptr<void>> leases;

  const FolderSet& folders() const { return place->folders; }
  const Workspace& workspace() const { return place->folders.main(); }
};

}  // namespace adze

// What it means for a command to name a path.
#pragma once

#include "core/effects.hpp"
#include "os/environment.hpp"
#include "policy/commands/argument.hpp"
#include "workspace/folder_set.hpp"

namespace adze::commands {

// All paths are absolute, and free of links.
struct Surroundings {
  const Workspace& workspace;
  Path folder;  // where the command starts
  Path home;
  std::vector<Path> temporary;
  std::vector<Path> secrets;  // credentials outside the workspace, and adze's own data
  bool sandboxed = false;
  std::vector<FolderSet::Added> added;
};

// For a command that starts in `folder`.
Surroundings surroundings_of(const FolderSet& folders, const Path& folder, bool sandboxed);

struct Finding {
  Danger danger = Danger::observing;
  std::string why;
};

enum class Use : std::uint8_t {
  read,
  any,  // by a program that is not known, for which it may be no path at all
  write,
  tree,  // all beneath it is removed, or given other rights
};

// Where a command runs; nothing after a `cd` to a place of unknown value.
using Folder = std::optional<Path>;

class Places {
 public:
  explicit Places(const Surroundings& surroundings) : around_(surroundings) {}

  Finding judge(const Argument& argument, const Folder& folder, Use use);
  // Adds the paths that were judged, for the user's rules.
  void add_named_to(Effects& effects) const;
  // Whether a redirect there changes nothing that lasts: it is in a temporary folder, and in none of the agent's.
  bool is_scratch(const Argument& argument, const Folder& folder) const;
  // With its links resolved.
  static Folder locate(const Argument& argument, const Folder& folder);

 private:
  std::optional<Path> root_holding(const Path& path) const;
  Finding judge_path(const Path& path, Use use);
  Finding judge_tree(const Path& path, bool wild) const;
  Finding judge_matches(const Path& pattern, Use use);
  bool names_protected(const Argument& argument, const Folder& folder, Use use) const;
  std::optional<std::vector<Path>> matches(const Path& pattern);

  const Surroundings& around_;
  std::map<Path, bool> named_;         // true where it is changed
  std::size_t entries_left_ = 20'000;  // that wildcards may be held against
};

}  // namespace adze::commands

// The user's real repository, as adze changes it on a sandboxed command's behalf. Git itself makes each change, under
// its own locks, and checks what it is given. It never runs on the folder that the command has written.
#pragma once

#include <set>

#include "base/cancel.hpp"
#include "os/environment.hpp"
#include "policy/sandbox/git/git_files.hpp"

namespace adze {

struct RealGit {
  Path root;    // of the checkout
  Path own;     // its git folder
  Path common;  // the one that all worktrees share

  // `unavailable` for a layout that a command could have forged to get at another repository, or that adze cannot copy.
  static Result<RealGit> of(const Path& root);

  Result<std::string> run(std::vector<std::string> words, std::string_view input = "", os::Variables more = {}) const;

  // Hashes each object in that folder anew, checks its form and that all it names is there, and stores it.
  // If git refuses one, the files and each sound one of `tips` are still stored, and the error is given.
  Result<> take_objects(const Path& folder, const std::set<std::string>& tips) const;
  // Those of the ids that name no object here.
  Result<std::set<std::string>> missing(const std::set<std::string>& ids) const;

  // From a path to its lines in `git ls-files --stage`, without the path. Empty for an index that is not there.
  // What `git add -N` has only announced is left out.
  using Index = std::map<std::string, std::string>;
  Result<Index> index_in(const Path& file) const;

  // Takes the input of `git update-index -z --index-info`, and the paths that a sparse checkout leaves out.
  Result<> update_index(const Path& file, std::string_view entries, std::string_view sparse = "") const;
  // It waits a moment for the lock to go.
  bool is_index_locked() const;

  // The paths of all submodules that the user's index has.
  Result<std::set<std::string>> gitlinks() const;
  // The first submodule that these commits, one a line, or new ones before them bring, and that is not `known`.
  Result<std::string> new_gitlink(std::string_view commits, const std::set<std::string>& known) const;

  // The files that git reads settings from, and the folder of hooks that they name. Any may lie in the workspace.
  std::vector<Path> obeyed_places() const;

  // The branches that other worktrees are on.
  std::set<std::string> branches_in_use() const;
};

}  // namespace adze

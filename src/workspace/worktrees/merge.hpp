// A three-way merge into the files of a checkout. `git merge-file` merges the lines, but on the files' own bytes, so
// that no filter or rule for line endings changes any.
#pragma once

#include "workspace/undo/contents.hpp"
#include "workspace/workspace.hpp"

namespace adze::worktrees {

struct MergePlan {
  std::vector<undo::Change> steps;    // from the checkout as it is, sorted by path
  std::vector<undo::Change> outcome;  // for each change: from the worktree's state to the checkout's afterwards
  std::vector<std::string> conflicts;
};

// `changes` lead from the base to the worktree, and `applied` is the outcome of its last merge. It changes no file.
Result<MergePlan> plan_merge(const Workspace& target, const undo::Contents& contents,
                             std::span<const undo::Change> changes, std::span<const undo::Change> applied,
                             const Cancel& cancel);

// All or nothing. Gives the paths that someone changed since the plan was made, in which case nothing is applied.
// While it runs, `journal` tells how to take it back.
Result<std::vector<std::string>> apply_merge(const Workspace& target, const undo::Contents& contents,
                                             std::span<const undo::Change> steps, const Path& journal);

// Does nothing without a journal. A file that has been changed again since is left alone.
Result<> take_back_merge(const Path& journal, const undo::Contents& contents);

}  // namespace adze::worktrees

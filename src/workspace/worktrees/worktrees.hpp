// The git worktrees that adze makes of one repository: for `--worktree`, and for isolated workers. Each remembers the
// bytes that it began with, which are the base of its merge. Safe beside other threads and other adze.
#pragma once

#include "workspace/undo/format.hpp"
#include "workspace/undo/scan.hpp"

namespace adze::worktrees {

struct Worktree {
  std::string name;
  Path path;
  std::string branch;  // empty for a worker's copy
  std::string start;   // the commit that it began at
};

// No other adze removes a worktree while this lives.
struct InUse : Worktree {
  os::Fd lock;
};

struct Merged {
  std::vector<std::string> changed;    // the files that differ from the base, relative to the repository's root
  std::vector<std::string> conflicts;  // where there are any, nothing was applied
  std::size_t written = 0;
};

// Is told which paths of the checkout a merge is about to change, and gives a token that it keeps meanwhile.
using Cover = std::function<Result<std::shared_ptr<void>>(std::span<const std::string> paths)>;

class Worktrees {
 public:
  // `unavailable` outside a git repository. Merges go into the checkout that holds `folder`.
  static Result<Worktrees> of(const Path& folder);
  const Path& checkout() const { return checkout_; }

  // On the branch adze/NAME, which starts at HEAD unless it exists. The same name gives the same worktree again.
  Result<InUse> enter(const std::string& name, const Cancel& cancel) const;
  // With the checkout's files as they are now.
  Result<InUse> copy(const std::string& name, const Cancel& cancel) const;

  std::vector<Worktree> list() const;
  Result<Worktree> find(const std::string& name) const;
  Result<std::vector<std::string>> changed(const Worktree& tree, const Cancel& cancel) const;
  // Whether it is as it began: no file changed, and no commit made.
  Result<bool> is_untouched(const Worktree& tree, const Cancel& cancel) const;
  // What removing it would lose, in words; empty when the checkout has all of it.
  Result<std::string> work_at_stake(const Worktree& tree, const Cancel& cancel) const;

  // Three-way, and all or nothing. `ignored_too` names files that count though git ignores them.
  Result<Merged> merge(const Worktree& tree, std::span<const std::string> ignored_too, const Cover& cover,
                       const Cancel& cancel) const;
  // With its branch. `exists` while an adze works in it.
  Result<> remove(const Worktree& tree, const Cancel& cancel) const;

 private:
  struct Store;
  struct Difference;
  using Fill = std::function<Result<>(const Worktree&)>;

  Worktrees(Path checkout, Path folder) : checkout_(std::move(checkout)), folder_(std::move(folder)) {}

  Path file_of(std::string_view name, std::string_view kind) const;
  Result<Store> lock(const Cancel& cancel) const;
  Result<InUse> make(const Worktree& tree, bool check_out, const Store& store, const Fill& fill,
                     const Cancel& cancel) const;
  Result<InUse> hold(Worktree tree) const;
  Result<Difference> difference(const Worktree& tree, std::span<const std::string> ignored_too, const Store& store,
                                const Cancel& cancel) const;
  Result<std::int64_t> count_commits(const Worktree& tree, const std::string& not_in, const Cancel& cancel) const;
  Result<> discard(const Path& path) const;

  Path checkout_;
  Path folder_;
};

// Takes back each merge that a killed adze left half done, and gives a notice for each.
std::vector<std::string> recover_merges();

}  // namespace adze::worktrees

#include "hosts/cli/in_worktree.hpp"

#include "os/console.hpp"
#include "workspace/worktrees/worktrees.hpp"

namespace adze {

Result<int> in_worktree(Invocation invocation, const std::function<Result<int>(const Invocation&)>& run) {
  const Path origin = TRY(workspace_of(invocation));
  const auto all = worktrees::Worktrees::of(origin);
  if (!all) return fail(Code::invalid_arguments, "--worktree: {}", all.error().message);
  worktrees::InUse tree = TRY(all->enter(invocation.value("worktree"), {}));
  const Path same_folder = tree.path / origin.lexically_relative(all->checkout());
  invocation.options.workspace = os::is_folder(same_folder) ? same_folder : tree.path;
  invocation.options.origin = origin;

  Result<int> code = run(invocation);
  tree.lock.close();
  if (all->is_untouched(tree, {}).value_or(false) && all->remove(tree, {})) return code;
  os::tell(
      fmt::format("The work is in {0}, on the branch {1}.\n"
                  "  adze --worktree {2} --continue   goes on there\n"
                  "  adze worktrees apply {2}         merges it into this checkout\n"
                  "  adze worktrees remove {2}        removes it",
                  tree.path.native(), tree.branch, tree.name));
  return code;
}

}  // namespace adze

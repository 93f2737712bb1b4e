// `adze worktrees`
#include "workspace/worktrees/worktrees.hpp"

#include "app/workplace.hpp"
#include "base/text.hpp"
#include "extensions/checkpoints.hpp"
#include "hosts/commands/table.hpp"
#include "workspace/names.hpp"

namespace adze {
namespace {

using worktrees::Worktree;
using worktrees::Worktrees;

Result<int> list_worktrees(const Worktrees& all, const Invocation& invocation, Console& console) {
  Json rows;
  for (const Worktree& tree : all.list()) {
    std::vector<std::string> changed = TRY(all.changed(tree, console.cancel()));
    std::ranges::transform(changed, changed.begin(), escaped_name);
    rows.push_back(
        {{"id", tree.name},
         {"path", to_utf8(tree.path)},
         {"branch", tree.branch.empty() ? Json() : Json(tree.branch)},
         {"changed", invocation.has("json") ? Json(changed) : Json(counted(changed.size(), "changed file"))}});
  }
  return print_listing(invocation, console, rows, {"id", "branch", "changed", "path"},
                       "This repository has no worktree of adze's. `adze --worktree NAME` makes one.");
}

Result<int> apply_worktree(const Worktrees& all, const Worktree& tree, const Invocation& invocation, Console& console) {
  if (all.checkout() == tree.path)
    return fail(Code::invalid_arguments,
                "This is the worktree itself. Apply it from the checkout that is to get its changes.");
  // From a subfolder the rest of the checkout is an added folder, so that `adze undo` here takes all of it back.
  FolderSet folders(TRY(Workspace::open(TRY(workspace_of(invocation)))));
  TRY(folders.add(all.checkout(), Access::write, FolderSet::Names::relative, [](Workspace&) { return Result<>(); }));
  const Settings settings = TRY(Settings::load(folders.main().root(), invocation.options.overrides));
  Checkpoints checkpoints(folders, recording_options(settings, [&](const std::string& text) { console.tell(text); }));
  const auto cover = [&](std::span<const std::string> paths) -> Result<std::shared_ptr<void>> {
    std::vector<std::string> names;
    for (const std::string& path : paths) names.push_back(all.checkout() / path);
    return settings.flag("undo.enabled") ? checkpoints.cover(names, "worktrees apply " + tree.name, console.cancel())
                                         : nullptr;
  };
  worktrees::Merged merged = TRY(all.merge(tree, {}, cover, console.cancel()));
  if (!merged.conflicts.empty()) {
    std::ranges::transform(merged.conflicts, merged.conflicts.begin(), escaped_name);
    return fail(Code::failed, "Nothing was changed, because both sides changed these:\n  {}\nThe worktree is in {}.",
                join(merged.conflicts, "\n  "), tree.path.native());
  }
  TRY(console.print(merged.written == 0
                        ? "This checkout has all its changes already."
                        : fmt::format("Changed {}. `adze undo` takes that back.", counted(merged.written, "file"))));
  return exit_code::done;
}

Result<int> remove_worktree(const Worktrees& all, const Worktree& tree, const Invocation& invocation,
                            Console& console) {
  const std::string lost = invocation.has("yes") ? "" : TRY(all.work_at_stake(tree, console.cancel()));
  if (!lost.empty() && !console.confirm(fmt::format("This loses {}. Remove it?", lost))) {
    return fail(Code::failed, "{} stays, since removing it would lose {}. `--yes` agrees to that.", tree.name, lost);
  }
  TRY(all.remove(tree, console.cancel()));
  TRY(console.print(fmt::format("Removed {}.", tree.name)));
  return exit_code::done;
}

Result<int> run_worktrees(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  const bool lists = invocation.words.empty() || (invocation.words.size() == 1 && action == "list");
  if (!lists && (invocation.words.size() != 2 || (action != "apply" && action != "remove")))
    return usage_error(worktrees_command());
  for (const std::string& notice : worktrees::recover_merges()) console.tell(notice);
  const Worktrees all = TRY(Worktrees::of(TRY(workspace_of(invocation))));
  if (lists) return list_worktrees(all, invocation, console);
  const Worktree tree = TRY(all.find(invocation.word(1)));
  return (action == "apply" ? apply_worktree : remove_worktree)(all, tree, invocation, console);
}

}  // namespace

Subcommand worktrees_command() {
  return {"worktrees", "[list] | apply NAME | remove NAME",
          "List adze's worktrees, merge one into this checkout, or remove one", run_worktrees};
}

}  // namespace adze

#include "workspace/worktrees/merge.hpp"

#include "os/disk.hpp"
#include "workspace/git.hpp"
#include "workspace/names.hpp"
#include "workspace/undo/planner.hpp"
#include "workspace/undo/restore.hpp"
#include "workspace/undo/store.hpp"

namespace adze::worktrees {
namespace {

// A checkout's modes follow the umask, so they say nothing about who changed a file.
bool has_same_content(const undo::State& one, const undo::State& other) {
  return one.kind == other.kind && one.size == other.size && one.digest == other.digest;
}

// Nothing on a conflict.
Result<std::optional<undo::State>> merged_lines(const std::array<undo::State, 3>& ours_base_theirs,
                                                const undo::Contents& contents, const Cancel& cancel) {
  std::array<os::Fd, 3> files;
  GitCall call{"/", {"merge-file", "--stdout", "/dev/fd/3", "/dev/fd/4", "/dev/fd/5"}};
  for (std::size_t side = 0; side < files.size(); ++side) {
    if (ours_base_theirs[side].kind != undo::Kind::file) return std::nullopt;
    files[side] = TRY(os::open_scratch_file());
    TRY(contents.copy_to(files[side].get(), ours_base_theirs[side]));
    call.more_descriptors.push_back(files[side].get());
  }
  const auto text = run_git(call, cancel);
  if (!text)
    return text.error().code == Code::failed ? Result<std::optional<undo::State>>() : std::unexpected(text.error());
  return undo::State{undo::Kind::file, 0, text->size(),
                     text->empty() ? undo::Digest() : TRY(contents.save(*text, undo::Need::urgent))};
}

Result<std::optional<undo::State>> merged_state(const undo::State& ours, const undo::Change& change,
                                                const undo::Contents& contents, const Cancel& cancel) {
  const undo::State& base = change.before;
  const undo::State& theirs = change.after;
  if (!ours.known() || !base.known() || !theirs.known()) return std::nullopt;
  std::optional<undo::State> merged = theirs;
  if (has_same_content(base, theirs) && ours.kind == base.kind) {
    merged = ours;
  } else if (!has_same_content(ours, base) && !has_same_content(ours, theirs)) {
    merged = TRY(merged_lines({ours, base, theirs}, contents, cancel));
  }
  if (merged && merged->kind == ours.kind)
    merged->mode = base.kind == theirs.kind && base.mode != theirs.mode ? theirs.mode : ours.mode;
  return merged;
}

}  // namespace

Result<MergePlan> plan_merge(const Workspace& target, const undo::Contents& contents,
                             std::span<const undo::Change> changes, std::span<const undo::Change> applied,
                             const Cancel& cancel) {
  const undo::Scanner scanner(target, contents);
  std::map<std::string, undo::Change> wanted;
  for (const undo::Change& change : changes) wanted.emplace(change.path, change);
  // Where the checkout still has what the last merge left, the worktree's state of that time is the base.
  for (const undo::Change& last : applied) {
    const auto change = wanted.find(last.path);
    if (change != wanted.end() && scanner.examine(last.path).state == last.after) change->second.before = last.before;
  }

  MergePlan plan;
  for (const auto& [path, change] : wanted) {
    if (cancel.stop_requested()) return cancelled();
    const undo::State ours = scanner.examine(path).state;
    const auto merged = TRY(merged_state(ours, change, contents, cancel));
    if (!merged) {
      plan.conflicts.push_back(path);
      continue;
    }
    plan.outcome.push_back({path, change.after, *merged});
    if (*merged != ours) plan.steps.push_back({path, ours, *merged, undo::Origin::tool});
  }
  return plan;
}

Result<std::vector<std::string>> apply_merge(const Workspace& target, const undo::Contents& contents,
                                             std::span<const undo::Change> steps, const Path& journal) {
  std::vector<undo::State> replaced;
  std::ranges::transform(steps, std::back_inserter(replaced), &undo::Change::before);
  TRY(contents.sync(replaced));
  TRY(os::replace_file(journal, undo::encode({{"type", "merge"}, {"into", escaped_name(target.root().native())}},
                                             undo::as_entries(steps))));

  // It is not cancelled, since finishing takes no longer than going back.
  const undo::Restored restored = TRY(undo::restore(target, contents, steps, {}));
  std::vector<std::string> overtaken;
  for (const undo::Change& step : steps) {
    // A folder that the worktree removed stays where the checkout has more in it.
    const bool emptied = step.before.is_folder() && step.after.kind == undo::Kind::absent;
    if (restored.left_alone.contains(step.path) && !emptied) overtaken.push_back(step.path);
  }
  if (overtaken.empty() && restored.failed.empty()) os::remove_file(journal);
  TRY(take_back_merge(journal, contents));
  if (restored.failed.empty()) return overtaken;
  const auto& [path, why] = *restored.failed.begin();
  return fail(Code::failed, "{} could not be written, so nothing was merged: {}.", escaped_name(path), why);
}

Result<> take_back_merge(const Path& journal, const undo::Contents& contents) {
  const auto file = os::open_to_read(journal);
  if (!file) return {};
  const std::vector<undo::Document> documents = TRY(undo::read_documents(file->get()));
  for (const undo::Document& document : documents) {
    const auto target = Workspace::open(unescaped_name(text_at(document.head, "into")));
    if (!target) continue;  // the checkout is gone
    const std::vector<undo::Change> steps = undo::as_changes(document.entries);
    undo::remove_staged(*target, steps);
    undo::Planner planner(*target, contents);
    TRY(planner.take_back(steps, {}, true, {}));
    const undo::Restored restored = TRY(undo::restore(*target, contents, std::move(planner).finish().steps, {}));
    if (restored.failed.empty()) continue;
    const auto& [path, why] = *restored.failed.begin();
    return fail(Code::failed, "A merge into {} is half done, since {} cannot be put back: {}.", target->root().native(),
                escaped_name(path), why);
  }
  os::remove_file(journal);
  return {};
}

}  // namespace adze::worktrees

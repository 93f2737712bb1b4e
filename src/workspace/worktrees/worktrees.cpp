#include "workspace/worktrees/worktrees.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "workspace/git.hpp"
#include "workspace/undo/store.hpp"
#include "workspace/undo/tracker.hpp"
#include "workspace/walk/repository.hpp"
#include "workspace/worktrees/copy.hpp"
#include "workspace/worktrees/merge.hpp"

namespace adze::worktrees {
namespace {

Path all_worktrees() { return real_path(os::data_folder()) / "worktrees"; }

Result<> check_name(const std::string& name) {
  const bool plain =
      ascii_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
  const bool suits_git = !name.contains("..") && !name.ends_with(".lock") && !name.ends_with('.');
  if (plain && suits_git && !name.empty() && name.size() <= 64 && name.find_first_of(".-") != 0) return {};
  return fail(Code::invalid_arguments, "A worktree's name has up to 64 letters, digits, `.`, `_` and `-`, not `{}`.",
              excerpt(name, 80));
}

// Nothing for a file that is missing or damaged.
std::vector<undo::Document> documents_in(const Path& file) {
  const auto opened = os::open_to_read(file);
  return opened ? undo::read_documents(opened->get()).value_or(std::vector<undo::Document>())
                : std::vector<undo::Document>();
}

std::vector<std::string> files_among(std::span<const undo::Change> changes) {
  std::vector<std::string> paths;
  for (const undo::Change& change : changes) {
    const auto is_file = [](const undo::State& state) {
      return state.kind != undo::Kind::absent && !state.is_folder();
    };
    if (is_file(change.before) || is_file(change.after)) paths.push_back(change.path);
  }
  return paths;
}

}  // namespace

// The saved bytes of all the repository's worktrees, under its lock.
struct Worktrees::Store {
  os::Fd lock;
  undo::Contents contents;
};

struct Worktrees::Difference {
  std::vector<undo::Change> changes;  // from the base to the worktree
  std::vector<undo::Change> applied;  // at the last merge: from the worktree's state to what the checkout then had
};

Result<Worktrees> Worktrees::of(const Path& folder) {
  const Path root = project_root(folder);
  if (!os::exists(root / ".git"))
    return fail(Code::unavailable, "A worktree needs a git repository, and {} is in none.", folder.native());
  return Worktrees(root, all_worktrees() / content_hash(repository_of(root).native()).substr(0, 16));
}

Path Worktrees::file_of(std::string_view name, std::string_view kind) const {
  return folder_ / fmt::format("{}.{}", name, kind);
}

Result<Worktrees::Store> Worktrees::lock(const Cancel& cancel) const {
  TRY(os::make_private_folders(folder_ / "contents"));
  Store store{TRY(os::lock_file(folder_ / "lock", cancel, std::chrono::minutes(30))),
              undo::Contents(TRY(os::Folder::open(folder_ / "contents")))};
  TRY(take_back_merge(folder_ / "merging", store.contents));
  // The base is written last and removed first, so a folder without one was left half made or half removed.
  for (const Path& path : os::list_folder(folder_ / "trees")) {
    if (!os::exists(file_of(path.filename().native(), "base"))) (void)discard(path);
  }
  return store;
}

Result<InUse> Worktrees::hold(Worktree tree) const {
  os::Fd lock = TRY(os::open_to_append(file_of(tree.name, "use")));
  os::try_shared_lock(lock.get());  // only `remove` takes it alone, and not without the store's lock
  return InUse{std::move(tree), std::move(lock)};
}

Result<InUse> Worktrees::make(const Worktree& tree, bool check_out, const Store& store, const Fill& fill,
                              const Cancel& cancel) const {
  const auto made = [&]() -> Result<> {
    TRY(ask_git(
        checkout_,
        {"worktree", "add", "--force", "--detach", check_out ? "--checkout" : "--no-checkout", tree.path, tree.start},
        cancel));
    TRY(fill(tree));
    const Workspace workspace = TRY(Workspace::open(tree.path));
    undo::Tracker base(workspace, {}, 0, 0);
    const auto look =
        TRY(base.look({workspace, store.contents}, {.compares = false, .need = undo::Need::urgent}, cancel));
    if (look.failure) return std::unexpected(*look.failure);
    if (!tree.branch.empty()) TRY(ask_git(tree.path, {"switch", "--quiet", tree.branch}, cancel));
    const Json head = {{"type", "worktree"}, {"branch", tree.branch}, {"start", tree.start}};
    return os::replace_file(file_of(tree.name, "base"), undo::encode(head, base.listing()));
  }();
  if (made) return hold(tree);
  (void)discard(tree.path);  // else the next call here does
  return std::unexpected(made.error());
}

Result<InUse> Worktrees::enter(const std::string& name, const Cancel& cancel) const {
  TRY(check_name(name));
  const Store store = TRY(lock(cancel));
  auto known = find(name);
  if (known) return hold(std::move(*known));
  if (known.error().code != Code::not_found) return std::unexpected(known.error());

  Worktree tree{name, folder_ / "trees" / name, "adze/" + name};
  const auto head = ask_git(checkout_, {"rev-parse", "--verify", "HEAD"}, cancel);
  if (!head)
    return fail(head.error().code, "A worktree starts at a commit, and HEAD is none. {}", head.error().message);
  const auto fork = ask_git(checkout_, {"merge-base", "HEAD", "refs/heads/" + tree.branch}, cancel);
  tree.start = fork.value_or(*head);
  const auto fill = [&](const Worktree& made) -> Result<> {
    TRY(copy_included(checkout_, made.path, cancel));
    if (!fork) TRY(ask_git(checkout_, {"branch", made.branch, made.start}, cancel));
    return {};
  };
  return make(tree, true, store, fill, cancel);
}

Result<InUse> Worktrees::copy(const std::string& name, const Cancel& cancel) const {
  const Store store = TRY(lock(cancel));
  auto start = ask_git(checkout_, {"rev-parse", "--verify", "HEAD"}, cancel);
  if (!start) {  // a new repository has no commit yet
    const std::string empty = TRY(ask_git(checkout_, {"mktree"}, cancel));
    start = ask_git(checkout_,
                    {"-c", "user.name=adze", "-c", "user.email=adze@localhost", "commit-tree", "-m", "Start", empty},
                    cancel);
  }
  const auto fill = [&](const Worktree& made) -> Result<> {
    const std::string staged = TRY(run_git({checkout_, {"ls-files", "--stage", "-z"}}, cancel));
    TRY(run_git({made.path, {"update-index", "-z", "--index-info"}, staged}, cancel));
    TRY(copy_unignored(checkout_, made.path, cancel));
    return copy_included(checkout_, made.path, cancel);
  };
  return make({name, folder_ / "trees" / name, "", TRY(std::move(start))}, false, store, fill, cancel);
}

std::vector<Worktree> Worktrees::list() const {
  std::vector<Worktree> trees;
  for (const Path& file : os::list_folder(folder_)) {
    if (auto tree = file.extension() == ".base" ? find(file.stem()) : cancelled()) trees.push_back(std::move(*tree));
  }
  return trees;
}

Result<Worktree> Worktrees::find(const std::string& name) const {
  TRY(check_name(name));
  const Path base = file_of(name, "base");
  const Path path = folder_ / "trees" / name;
  if (!os::exists(base) || !os::is_folder(path))
    return fail(Code::not_found, "There is no worktree `{}`. `adze worktrees` lists them.", name);
  const auto documents = documents_in(base);
  if (documents.empty())
    return fail(Code::failed, "{} is damaged, or from a later adze. The worktree's files are in {}.", base.native(),
                path.native());
  return Worktree{name, path, text_at(documents.front().head, "branch"), text_at(documents.front().head, "start")};
}

Result<Worktrees::Difference> Worktrees::difference(const Worktree& tree, std::span<const std::string> ignored_too,
                                                    const Store& store, const Cancel& cancel) const {
  auto documents = documents_in(file_of(tree.name, "base"));
  if (documents.empty()) return fail(Code::not_found, "The worktree `{}` was removed.", tree.name);
  const undo::Manifest& base = documents.front().entries;
  const Workspace workspace = TRY(Workspace::open(tree.path));
  const undo::Scanner scanner(workspace, store.contents);
  auto look = TRY(undo::Tracker(workspace, base, 0, 0).look(scanner, {.need = undo::Need::urgent}, cancel));
  if (look.failure) return std::unexpected(*look.failure);
  std::map<std::string, undo::Change> changes;
  for (undo::Change& change : look.changes) {
    if (change.origin != undo::Origin::ignored && !change.was_ignored) changes.emplace(change.path, std::move(change));
  }
  for (const std::string& file : ignored_too) {
    for (std::string path = file; !path.empty() && !changes.contains(path); path = undo::parent_of(path)) {
      const undo::State before = undo::entry_in(base, path).state;
      const undo::Change change{path, before.known() ? before : undo::State{undo::Kind::absent},
                                scanner.examine(path).state};
      if (change.before != change.after) changes.emplace(path, change);
    }
  }
  Difference found;
  for (auto& [path, change] : changes) found.changes.push_back(std::move(change));
  if (const auto applied = documents_in(file_of(tree.name, "applied")); !applied.empty()) {
    found.applied = undo::as_changes(applied.front().entries);
  }
  return found;
}

Result<std::vector<std::string>> Worktrees::changed(const Worktree& tree, const Cancel& cancel) const {
  const Store store = TRY(lock(cancel));
  return files_among(TRY(difference(tree, {}, store, cancel)).changes);
}

Result<std::int64_t> Worktrees::count_commits(const Worktree& tree, const std::string& not_in,
                                              const Cancel& cancel) const {
  const std::string own = tree.branch.empty() ? tree.start : "refs/heads/" + tree.branch;
  const std::string count = TRY(ask_git(
      tree.path, {"rev-list", "--count", "--ignore-missing", "HEAD", own, "--not", tree.start, not_in}, cancel));
  return parse_integer(count).value_or(1);
}

Result<bool> Worktrees::is_untouched(const Worktree& tree, const Cancel& cancel) const {
  return TRY(count_commits(tree, tree.start, cancel)) == 0 && TRY(changed(tree, cancel)).empty();
}

Result<std::string> Worktrees::work_at_stake(const Worktree& tree, const Cancel& cancel) const {
  const Store store = TRY(lock(cancel));
  const Difference found = TRY(difference(tree, {}, store, cancel));
  const MergePlan plan =
      TRY(plan_merge(TRY(Workspace::open(checkout_)), store.contents, found.changes, found.applied, cancel));
  const std::string head = ask_git(checkout_, {"rev-parse", "--verify", "HEAD"}, cancel).value_or(tree.start);
  std::vector<std::string> losses;
  if (const std::size_t files = files_among(plan.steps).size() + plan.conflicts.size(); files > 0)
    losses.push_back("changes to " + counted(files, "file"));
  if (const auto commits = TRY(count_commits(tree, head, cancel)); commits > 0)
    losses.push_back(counted(commits, "commit"));
  return join(losses, " and ");
}

Result<Merged> Worktrees::merge(const Worktree& tree, std::span<const std::string> ignored_too, const Cover& cover,
                                const Cancel& cancel) const {
  const Store store = TRY(lock(cancel));
  const Difference found = TRY(difference(tree, ignored_too, store, cancel));
  const Workspace target = TRY(Workspace::open(checkout_));
  const MergePlan plan = TRY(plan_merge(target, store.contents, found.changes, found.applied, cancel));
  Merged merged{files_among(found.changes), plan.conflicts};
  if (!merged.conflicts.empty() || plan.steps.empty()) return merged;

  const std::vector<std::string> written = files_among(plan.steps);
  const std::shared_ptr<void> covered = TRY(cover(written));
  merged.conflicts = TRY(apply_merge(target, store.contents, plan.steps, folder_ / "merging"));
  if (!merged.conflicts.empty()) return merged;
  merged.written = written.size();
  // Without this note, a later merge of the same lines is only a conflict.
  (void)os::replace_file(file_of(tree.name, "applied"),
                         undo::encode({{"type", "applied"}}, undo::as_entries(plan.outcome)), os::Durable::no);
  return merged;
}

Result<> Worktrees::discard(const Path& path) const {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  // Not `prune`, which would also forget the user's own worktrees on a disk that is not mounted.
  (void)ask_git(checkout_, {"worktree", "remove", "--force", "--force", path}, {});
  if (error) return fail(Code::failed, "{}: {}", path.native(), error.message());
  return {};
}

Result<> Worktrees::remove(const Worktree& tree, const Cancel& cancel) const {
  const Store store = TRY(lock(cancel));
  if (is_within(checkout_, tree.path))
    return fail(Code::exists, "Leave the worktree `{}` before you remove it.", tree.name);
  const os::Fd use = TRY(os::open_to_append(file_of(tree.name, "use")));
  if (!os::try_lock(use.get())) return fail(Code::exists, "An adze is working in the worktree `{}`.", tree.name);
  for (const char* kind : {"applied", "base", "use"}) os::remove_file(file_of(tree.name, kind));
  TRY(discard(tree.path));
  // The user may have renamed the branch, or checked it out elsewhere.
  if (!tree.branch.empty()) (void)ask_git(checkout_, {"branch", "-D", tree.branch}, {});

  std::vector<undo::Digest> needed;
  for (const Path& file : os::list_folder(folder_)) {
    if (file.extension() != ".base" && file.extension() != ".applied") continue;
    for (const undo::Document& document : documents_in(file)) {
      for (const undo::Entry& entry : document.entries) needed.push_back(entry.state.digest);
    }
  }
  return store.contents.keep_only(std::move(needed));
}

std::vector<std::string> recover_merges() {
  std::vector<std::string> notices;
  for (const Path& folder : os::list_folder(os::data_folder() / "worktrees")) {
    if (!os::exists(folder / "merging")) continue;
    // An adze that still merges has the lock. One that was killed a moment ago soon lets go of it.
    const auto held = os::lock_file(folder / "lock", {}, Millis(200));
    auto contents = os::Folder::open(folder / "contents");
    if (!held || !contents || !os::exists(folder / "merging")) continue;
    const auto taken = take_back_merge(folder / "merging", undo::Contents(std::move(*contents)));
    notices.push_back(
        taken ? "A merge was interrupted, and has been taken back. `adze worktrees` lists the copy that holds its work."
              : taken.error().message);
  }
  return notices;
}

}  // namespace adze::worktrees

#include "workspace/commit.hpp"

#include <deque>
#include <map>
#include <ranges>

#include "base/bytes.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "os/entry.hpp"
#include "workspace/names.hpp"

namespace adze {
namespace {

constexpr Millis change_lock_timeout(30'000);

// One file's share of a transaction. The files that it still names are removed with it.
struct StagedChange {
  StagedChange(const FileChange& its_change, const os::Folder& its_folder)
      : change(its_change), folder(its_folder), name(change.path.last_name()) {}
  StagedChange(const StagedChange&) = delete;
  StagedChange& operator=(const StagedChange&) = delete;
  ~StagedChange() {
    for (const std::string* left : {&fresh, &backup}) {
      if (!left->empty()) (void)os::entry::remove(folder.fd(), *left);
    }
  }

  // Gives the file the content of `source`, which is `fresh` or `backup`.
  Result<> put(std::string& source) const {
    if (!in_place) {
      TRY(change.before ? os::entry::rename(folder.fd(), source, name)
                        : os::entry::move(folder.fd(), source, folder.fd(), name));
      source.clear();
      return {};
    }
    const os::Fd from = TRY(folder.open_to_read(source));
    const os::Fd to = TRY(os::entry::open_to_write(folder.fd(), name));
    TRY(os::entry::copy_content(from.get(), to.get()));
    // A write clears the set-id bits, which only the owner can give back.
    (void)os::entry::set_mode(to.get(), "", change.before->stamp.mode & 07777);
    return os::sync(to.get());
  }

  Result<> append() {
    auto opened = os::entry::open_to_write(folder.fd(), name, os::entry::Writing::at_the_end);
    if (!opened && opened.error().code == Code::not_found) return fail(Code::stale, "It was removed a moment ago");
    appended_to = TRY(std::move(opened));
    size_before = TRY(os::size_of(appended_to.get()));
    touched = true;
    TRY(os::write_all(appended_to.get(), change.after));
    return os::sync(appended_to.get());
  }

  Result<> take_back() {
    if (!change.appends) return change.before ? put(backup) : os::entry::remove(folder.fd(), name);
    // A file that has grown by more has another program's bytes at its end too.
    const std::uint64_t size = TRY(os::size_of(appended_to.get()));
    if (size < size_before || size > size_before + change.after.size()) return fail(Code::stale, "It has changed");
    return os::entry::truncate(appended_to.get(), size_before);
  }

  const FileChange& change;
  const os::Folder& folder;
  std::string name;
  std::string fresh;
  std::string backup;
  os::Fd appended_to;
  std::uint64_t size_before = 0;  // of the append
  bool in_place = false;
  bool touched = false;
};

class Transaction {
 public:
  Transaction(const Cancel& cancel, const BeforeWrite& before_write) : cancel_(cancel), before_write_(before_write) {}

  Result<> run(std::span<const FileChange> changes) {
    auto done = stage_and_publish(changes);
    if (!done) done.error().message += roll_back();
    staged_.clear();
    if (!done) remove_folders(made_);
    return done;
  }

 private:
  static Result<> about(const FileChange& change, Result<> result) {
    if (!result) result.error().message = fmt::format("{}: {}.", change.path.shown(), result.error().message);
    return result;
  }

  Result<> stage_and_publish(std::span<const FileChange> changes) {
    for (const FileChange& change : changes) TRY(about(change, stage(change, &change == &changes.back())));
    TRY(lock_all());
    // Some network file systems lock no folder, and this still orders the threads of one adze there.
    static Mutex publishing;
    const Lock lock(publishing);
    for (const FileChange& change : changes) TRY(about(change, check_unchanged(change)));
    for (StagedChange& staged : staged_) TRY(about(staged.change, publish(staged)));
    return {};
  }

  // All adze take the locks in the same order, so that none waits for one that waits for it.
  Result<> lock_all() {
    for (const auto& [path, folder] : folders_) {
      if (const auto locked = lock_for_changes(folder, cancel_); !locked) {
        return fail(locked.error().code, "{}/: {}.", escaped_name(path.native()), locked.error().message);
      }
    }
    // A file with several names can be reached through another folder.
    for (const StagedChange& staged : staged_) {
      auto file = staged.change.before ? staged.folder.open_to_read(staged.name) : os::Fd();
      if (!file || !*file || !os::has_other_names(file->get())) continue;
      linked_.emplace(TRY(os::stamp_entry(file->get(), "")).inode, std::move(*file));
    }
    for (const auto& [inode, file] : linked_) TRY(os::wait_for_lock(file.get(), change_lock_timeout, cancel_));
    return {};
  }

  Result<> may_write() const { return before_write_ ? before_write_() : Result<>(); }

  Result<os::Fd> create_beside(const os::Folder& folder, unsigned mode, std::string& name) const {
    TRY(may_write());
    const std::string chosen = fmt::format(".adze-{}.tmp", random_hex(12));
    os::Fd fd = TRY(os::entry::make_file(folder.fd(), chosen, mode));
    name = chosen;
    return fd;
  }

  Result<> stage(const FileChange& change, bool last) {
    const Path parent = change.path.parent().absolute();
    if (!folders_.contains(parent)) folders_.emplace(parent, TRY(make_folders(change.path.parent(), made_)));
    StagedChange& staged = staged_.emplace_back(change, folders_.at(parent));
    if (change.appends) return {};

    const OpenFile source = change.copy_of ? TRY(open_file(*change.copy_of)) : OpenFile();
    const unsigned new_mode = source.fd ? source.stamp.mode & 0777 : 0666;
    const os::Fd fresh = TRY(create_beside(staged.folder, change.before ? 0600 : new_mode, staged.fresh));
    if (source.fd) TRY(os::entry::copy_content(source.fd.get(), fresh.get()));
    if (change.source_fd >= 0) TRY(os::entry::copy_content(change.source_fd, fresh.get()));
    TRY(os::write_all(fresh.get(), change.after));
    if (change.before) TRY(stage_replacement(staged, fresh, last));
    return os::sync(fresh.get());
  }

  Result<> stage_replacement(StagedChange& staged, const os::Fd& fresh, bool last) const {
    const auto old = open_file(staged.change.path);
    if (!old) return fail(Code::stale, "It was removed or replaced a moment ago");
    TRY(os::entry::check_writable(staged.folder.fd(), staged.name));
    staged.in_place = !TRY(os::entry::copy_identity(old->fd.get(), fresh.get()));
    if (last && !staged.in_place) return {};  // nothing can fail after its rename
    const os::Fd backup = TRY(create_beside(staged.folder, 0600, staged.backup));
    TRY(os::entry::copy_content(old->fd.get(), backup.get()));
    TRY(os::entry::copy_identity(old->fd.get(), backup.get()));
    return os::sync(backup.get());
  }

  Result<> check_unchanged(const FileChange& change) const {
    if (change.appends) return {};
    const auto now = TRY(snapshot_if_present(change.path));
    if (now && !change.before) return fail(Code::exists, "It was created a moment ago; read it first");
    if (change.before && (!now || fingerprint(*now) != fingerprint(*change.before))) {
      return fail(Code::stale, "It changed a moment ago; read it, then try again");
    }
    return {};
  }

  Result<> publish(StagedChange& staged) const {
    staged.touched = staged.in_place;  // such a write may fail halfway
    TRY(may_write());
    TRY(staged.change.appends ? staged.append() : staged.put(staged.fresh));
    staged.touched = true;
    return {};
  }

  // Tells how the files are left.
  std::string roll_back() {
    std::string trouble;
    for (StagedChange& staged : staged_) {
      if (!staged.touched || staged.take_back()) continue;
      trouble += fmt::format(" {} could not be put back.", staged.change.path.shown());
      if (!staged.backup.empty()) {
        trouble += fmt::format(" Its old content is beside it, in {}.", std::exchange(staged.backup, {}));
      }
    }
    return trouble.empty() ? " No file was changed." : trouble;
  }

  const Cancel& cancel_;
  const BeforeWrite& before_write_;
  std::map<Path, os::Folder> folders_;
  std::map<std::uint64_t, os::Fd> linked_;  // by inode, and open for their locks
  std::vector<ResolvedPath> made_;
  std::deque<StagedChange> staged_;
};

}  // namespace

Result<> commit_changes(std::span<const FileChange> changes, const Cancel& cancel, const BeforeWrite& before_write) {
  return Transaction(cancel, before_write).run(changes);
}

Result<> lock_for_changes(const os::Folder& folder, const Cancel& cancel) {
  return os::wait_for_lock(folder.fd(), change_lock_timeout, cancel);
}

Result<os::Folder> make_folders(const ResolvedPath& path, std::vector<ResolvedPath>& made) {
  const Workspace& workspace = *path.folder;
  os::Folder folder = TRY(workspace.folder().open_folder(""));
  Path reached;
  for (const Path& name : Path(path.beneath)) {
    reached /= name;
    auto next = folder.open_folder(name);
    if (!next && next.error().code == Code::not_found) {
      const auto created = os::entry::make_folder(folder.fd(), name, 0777);
      if (created) made.push_back(workspace.at(reached));
      if (!created && created.error().code != Code::exists) return std::unexpected(created.error());
      next = folder.open_folder(name);
    }
    if (!next && next.error().code == Code::not_found) {
      return fail(Code::exists, "{} is a file, where a folder is needed", workspace.at(reached).shown());
    }
    folder = TRY(std::move(next));
  }
  return folder;
}

void remove_folders(std::span<const ResolvedPath> made) {
  for (const ResolvedPath& path : std::views::reverse(made)) {
    if (const auto parent = open_parent(path)) (void)os::entry::remove_folder(parent->fd(), path.last_name());
  }
}

}  // namespace adze

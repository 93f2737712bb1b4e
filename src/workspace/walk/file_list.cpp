#include "workspace/walk/file_list.hpp"

#include "workspace/paths.hpp"
#include "workspace/walk/made_anew.hpp"

namespace adze {
namespace {

std::string path_in(const std::string& folder, std::string_view name) {
  return folder.empty() ? std::string(name) : fmt::format("{}/{}", folder, name);
}

bool lists(std::span<const os::Listed> entries, std::string_view name) {
  return std::ranges::any_of(entries, [&](const os::Listed& entry) { return entry.name == name; });
}

// For a folder, `rules` become those to go on with inside it.
Sight sight_of(std::optional<IgnoreRules>& rules, const std::string& folder) {
  if (!rules) return Sight::beneath_hidden;
  rules = rules->for_folder(folder);
  return !rules ? Sight::hidden : rules->hides_all_untracked() ? Sight::tracked_only : Sight::shown;
}

Sight sight_of_file(const std::optional<IgnoreRules>& rules, const std::string& file) {
  return !rules ? Sight::beneath_hidden : rules->hides_file(file) ? Sight::hidden : Sight::shown;
}

os::EntryStamp type_alone(os::Listed::Kind kind) {
  using enum os::Listed::Kind;
  return {.mode = kind == file ? 0100000U : kind == folder ? 0040000U : kind == link ? 0120000U : 0U};
}

}  // namespace

void FileList::start_watching(std::size_t most_watches) {
  auto made = os::FolderWatcher::make();
  if (!made) return;
  watcher_ = std::move(*made);
  most_watches_ = most_watches;
  rescan_ = true;
}

const ListedItem* FileList::find(std::string_view path) const {
  const auto found = slots_.find(path);
  return found == slots_.end() ? nullptr : &found->second.item;
}

void FileList::for_each(const std::function<void(const std::string&, const ListedItem&)>& visit) const {
  for (const auto& [path, slot] : slots_) visit(path, slot.item);
}

Result<> FileList::refresh(const Cancel& cancel) {
  ++round_;
  began_ns_ = os::now_ns();
  std::set<std::string> paths = take_notices();
  add_outdated_rules(paths);
  paths.insert(unwatched_.begin(), unwatched_.end());
  if (std::exchange(rescan_, false) || !watcher_) paths = {""};
  for (const std::string& path : paths) look_again(path, cancel);

  // The kernel does not tell the old name of a file that has gained a new one.
  if (const auto inodes = std::exchange(newly_linked_, {}); !inodes.empty()) {
    paths.clear();
    for (const auto& [path, slot] : slots_) {
      if (slot.item.is_file() && inodes.contains(slot.item.stamp.inode)) paths.insert(path);
    }
    for (const std::string& path : paths) look_again(path, cancel);
    newly_linked_.clear();
  }
  if (!cancel.stop_requested()) return {};
  rescan_ = true;
  return cancelled();
}

std::set<std::string> FileList::take_notices() {
  std::set<std::string> paths;
  const auto notices = watcher_ ? watcher_->take() : std::nullopt;
  if (!notices) return {""};
  for (const auto& [number, name, written, ended] : *notices) {
    const auto folder = watched_.find(number);
    if (folder == watched_.end()) continue;
    const bool bears_on_all = name == ".git" || name == ".gitignore" || name == ".ignore" || name == "CACHEDIR.TAG";
    if (name.empty() || bears_on_all) paths.insert(folder->second);
    if (ended) watched_.erase(folder);
    if (name.empty() || name == ".git") continue;
    const auto [path, is_new] = paths.insert(path_in(folder->second, name));
    // A write through a memory mapping may leave the stamp as it was.
    if (const auto slot = written ? slots_.find(*path) : slots_.end(); slot != slots_.end())
      slot->second.settled = false;
  }
  return paths;
}

void FileList::add_outdated_rules(std::set<std::string>& paths) {
  std::erase_if(repositories_, [&](const auto& repository) {
    const bool outdated = repository.second->is_outdated();
    if (outdated) paths.insert(repository.first);
    return outdated;
  });
  if (!watcher_) return;
  if (project_ != project_root(root_) || outer_rules_.are_outdated() ||
      (outer_repository_ && outer_repository_->is_outdated()))
    paths.insert("");
}

// With all that is beneath it.
void FileList::look_again(const std::string& path, const Cancel& cancel) {
  if (const auto slot = slots_.find(path); slot != slots_.end() && slot->second.seen == round_) return;
  if (path.empty()) {
    to_list_.push_back(top(cancel));
  } else {
    const std::size_t slash = path.rfind('/');
    const auto parent = entered_.find(std::string_view(path).substr(0, slash == std::string::npos ? 0 : slash));
    const auto opened = parent == entered_.end() ? cancelled() : folder_.open_folder(parent->first);
    const std::string name = path.substr(slash + 1);
    const auto stamp = opened ? os::stamp_entry(opened->fd(), name.c_str()) : std::unexpected(opened.error());
    if (stamp) look_at(path, opened->fd(), {name, stamp->kind()}, parent->second.rules);
  }
  while (!to_list_.empty()) {
    Unlisted next = std::move(to_list_.back());
    to_list_.pop_back();
    if (!cancel.stop_requested()) list(std::move(next), cancel);
  }
  if (!cancel.stop_requested()) drop_unseen(path);
}

FileList::Unlisted FileList::top(const Cancel& cancel) {
  project_ = project_root(root_);
  outer_rules_ = {};
  for (Path up = root_; up != project_ && up.has_relative_path();) {
    up = up.parent_path();
    for (const char* name : {".gitignore", ".ignore"}) outer_rules_.add(up / name);
  }
  Rules rules{.git = IgnoreRules::above(root_, "", Ignoring::as_git, cancel)};
  if (project_ != root_) rules.search = IgnoreRules::above(root_, "", Ignoring::as_search, cancel);
  rules.differ = rules.search && rules.search->has_dot_ignore();
  outer_repository_ = rules.git->repository();
  return {"", {.stamp = type_alone(os::Listed::Kind::folder)}, std::move(rules)};
}

void FileList::look_at(const std::string& path, int parent, const os::Listed& entry, const Rules& rules) {
  const bool is_folder = entry.kind == os::Listed::Kind::folder;
  const std::string whole = prefix_ + path + (is_folder ? "/" : "");
  ListedItem item{.stamp = type_alone(entry.kind)};
  Rules inner = is_folder ? rules : Rules();
  item.git = is_folder ? sight_of(inner.git, whole) : sight_of_file(rules.git, whole);
  item.search = !rules.differ ? item.git
                : is_folder   ? sight_of(inner.search, whole)
                              : sight_of_file(rules.search, whole);
  item.inside_made_anew = rules.made_anew;
  item.made_anew = rules.made_anew || (item.is_ignored() && !item.is_searched() && is_made_anew(entry.name));
  if (!item.made_anew) {
    const auto stamp = os::stamp_entry(parent, entry.name.c_str());
    if (!stamp && stamp.error().code == Code::not_found) return;
    item.unreadable = !stamp;
    // A folder's times change with each entry, and those are listed by themselves.
    if (stamp) item.stamp = is_folder ? os::EntryStamp{.inode = stamp->inode, .mode = stamp->mode} : *stamp;
  }
  if (!is_folder || (item.made_anew && holds_packages(entry.name))) {
    leave(path);
    return note(path, item);
  }
  to_list_.push_back({path, item, std::move(inner)});
}

void FileList::list(Unlisted folder, const Cancel& cancel) {
  const auto opened = folder_.open_folder(folder.path);
  if (!opened && opened.error().code == Code::not_found) return;
  ListedItem& item = folder.item;
  Entered& entered = entered_[folder.path];
  // Before the listing, so that no change falls between the two.
  watch(folder.path, entered, opened ? opened->fd() : -1, item.made_anew);
  const auto entries = opened ? os::list_entries(opened->fd()) : std::unexpected(opened.error());
  item.unreadable = !entries;
  if (!entries) return note(folder.path, item);

  item.has_git = lists(*entries, ".git");
  item.made_anew = item.made_anew || (item.is_ignored() && !item.is_searched() && lists(*entries, "CACHEDIR.TAG"));
  note(folder.path, item);
  entered.rules = rules_inside(folder, opened->fd(), *entries, cancel);
  for (const os::Listed& entry : *entries) {
    if (entry.name != ".git" && !cancel.stop_requested())
      look_at(path_in(folder.path, entry.name), opened->fd(), entry, entered.rules);
  }
}

FileList::Rules FileList::rules_inside(const Unlisted& folder, int fd, std::span<const os::Listed> entries,
                                       const Cancel& cancel) {
  Rules rules = folder.rules;
  rules.made_anew = folder.item.made_anew;
  const std::string whole = as_folder_path(prefix_ + folder.path);
  // A checkout may have been put in the place of another since the last refresh; its files' times tell.
  auto known = repositories_.extract(folder.path);
  std::shared_ptr<const GitRepository> repository = known ? known.mapped() : nullptr;
  for (auto* set : {&rules.git, &rules.search}) {
    if (!*set || (set == &rules.search && !rules.differ)) continue;
    const GitRepository* outer = (*set)->repository().get();
    *set = (*set)->entering(whole, fd, entries, cancel, repository);
    if ((*set)->repository().get() != outer) repository = repositories_[folder.path] = (*set)->repository();
  }
  if (!rules.differ && rules.git && lists(entries, ".ignore")) {
    rules.search = rules.git->with_dot_ignore(whole, fd);
    rules.differ = true;
  }
  return rules;
}

void FileList::watch(const std::string& path, Entered& entered, int fd, bool names_only) {
  if (!watcher_) return;
  const auto old = watched_.find(entered.watch);
  const bool had_one = old != watched_.end() && old->second == path;
  const int number = fd >= 0 && (had_one || watched_.size() < most_watches_) ? watcher_->watch(fd, names_only) : -1;
  if (had_one && number != entered.watch) {
    watcher_->forget(entered.watch);
    watched_.erase(old);
  }
  entered.watch = number;
  number < 0 ? (void)unwatched_.insert(path) : (void)unwatched_.erase(path);
  if (number < 0) return;
  // A folder has one watch, under its latest name. The other name is gone, or else is a bind mount.
  const auto [holder, is_new] = watched_.try_emplace(number, path);
  if (holder->second != path) unwatched_.insert(std::exchange(holder->second, path));
}

void FileList::leave(const std::string& folder) {
  const auto entered = entered_.extract(folder);
  if (!entered) return;
  repositories_.erase(folder);
  unwatched_.erase(folder);
  const auto holder = watched_.find(entered.mapped().watch);
  if (holder == watched_.end() || holder->second != folder) return;
  watcher_->forget(holder->first);
  watched_.erase(holder);
}

void FileList::note(const std::string& path, const ListedItem& item) {
  const auto [place, is_new] = slots_.try_emplace(path);
  Slot& slot = place->second;
  if (is_new || !slot.settled || slot.item != item) on_change_(path, is_new ? nullptr : &slot.item, false);
  slot = {item, item.stamp.changed_ns == 0 || !os::is_racy(item.stamp.changed_ns, began_ns_), round_};
  if (item.is_folder() || !watcher_) return;
  if (item.stamp.links < 2) {
    unwatched_.erase(path);
  } else if (unwatched_.insert(path).second) {
    newly_linked_.insert(item.stamp.inode);
  }
}

void FileList::drop_unseen(const std::string& path) {
  const auto drop = [this](auto slot) {
    if (slot->second.seen == round_) return ++slot;
    on_change_(slot->first, &slot->second.item, true);
    leave(slot->first);
    unwatched_.erase(slot->first);
    return slots_.erase(slot);
  };
  if (const auto own = slots_.find(path); own != slots_.end()) drop(own);
  const std::string inside = path.empty() ? "" : path + '/';
  for (auto slot = slots_.lower_bound(inside); slot != slots_.end() && slot->first.starts_with(inside);)
    slot = drop(slot);
}

}  // namespace adze

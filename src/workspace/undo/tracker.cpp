#include "workspace/undo/tracker.hpp"

#include "os/environment.hpp"

namespace adze::undo {
namespace {

bool is_saved_by_content(const State& state) { return state.kind == Kind::file || state.kind == Kind::link; }

// The room that its copy takes among the ignored files.
std::uint64_t room_for(const Entry& entry) {
  return entry.ignored && is_saved_by_content(entry.state) ? std::max<std::uint64_t>(entry.state.size, 4096) : 0;
}

std::optional<Change> change_between(const Entry& old, const Entry& now) {
  const Kind was = old.state.kind;
  const Kind is = now.state.kind;
  if (was == Kind::unknown || is == Kind::unknown || was == Kind::made_anew || is == Kind::made_anew)
    return std::nullopt;
  const bool stays = was != Kind::absent && is != Kind::absent;
  if (old.state.known() && now.state.known() ? old.state == now.state : stays && old.stamp == now.stamp)
    return std::nullopt;
  const bool is_passive = stays ? old.ignored && old.state.is_folder() == now.state.is_folder() : now.ignored;
  return Change{old.path, old.state, now.state, is_passive ? Origin::ignored : Origin::command, old.ignored};
}

// Each change with the two entries that it was made from.
struct Compared {
  Change change;
  const Entry& old;
  const Entry& now;
};

// A file that has only changed its name goes back to the old one, also where it is ignored or has no saved copy.
void pair_moves(std::vector<Compared>& all) {
  std::map<std::uint64_t, Compared*> left;
  for (Compared& each : all) {
    if (each.old.identity != 0 && each.old.identity != each.now.identity) left.emplace(each.old.identity, &each);
  }
  for (Compared& target : all) {
    const auto found =
        target.now.identity == target.old.identity ? decltype(left)::node_type() : left.extract(target.now.identity);
    if (!found) continue;
    Change& source = found.mapped()->change;
    if (source.before.is_folder() != target.now.state.is_folder()) continue;
    source.origin = target.change.origin = Origin::command;
    if (source.before.known()) {
      if (!target.now.state.known()) target.change.after = source.before;
    } else if (target.now.state.known()) {
      source.before = target.now.state;
    } else {
      source.before = target.change.after = as_moved(target.now);
    }
  }
}

// Marks the files that are older than the step, and whose bytes no checkpoint had under their old names.
void mark_moved_in(std::vector<Compared>& all, const Manifest& olds, const Scanner& scanner, std::int64_t began_ns) {
  std::set<Digest> saved;
  std::set<std::uint64_t> saved_inodes;
  for (const Entry& old : olds) {
    saved.insert(old.state.digest);
    if (old.state.known()) saved_inodes.insert(old.inode);
  }
  for (const Compared& each : all) saved.insert(each.change.before.digest);
  for (auto& [change, old, now] : all) {
    if (change.origin != Origin::command || !change.after.has_content() || saved.contains(change.after.digest))
      continue;
    // The listing of a killed turn has no inodes. A file at its old path is then taken for the same file.
    const bool same_file = old.state.kind == now.state.kind && (old.inode == 0 || old.inode == now.inode);
    if (!same_file && !saved_inodes.contains(now.inode) && scanner.is_older_than(now.path, began_ns))
      change.origin = Origin::moved_in;
  }
}

}  // namespace

Tracker::Tracker(const Workspace& workspace, Manifest known, std::int64_t known_ns, std::uint64_t ignored_bytes)
    : workspace_(workspace),
      ignored_limit_(ignored_bytes),
      own_folders_(workspace.inner_folders()),
      looked_ns_(known_ns) {
  for (const Path& own : {os::data_folder(), os::data_folder() / "checkpoints", os::cache_folder()}) {
    const Path relative = real_path(own).lexically_relative(workspace.root());
    if (!relative.empty() && *relative.begin() != "..") own_folders_.push_back(relative);
  }
  for (Entry& entry : known) put(std::move(entry));
  changed_ = false;
}

const Entry* Tracker::find(std::string_view path) const {
  const auto found = known_.find(path);
  return found == known_.end() ? nullptr : &*found;
}

Entry Tracker::at(std::string_view path) const { return look_up(path, std::bind_front(&Tracker::find, this)); }

void Tracker::put(Entry entry) {
  auto place = known_.lower_bound(entry);
  const bool was_there = place != known_.end() && place->path == entry.path;
  const bool is_there = entry.state.kind != Kind::absent && entry.state.kind != Kind::unknown;
  changed_ = changed_ || was_there != is_there ||
             (is_there && std::tie(place->state, place->stamp, place->settled, place->ignored) !=
                              std::tie(entry.state, entry.stamp, entry.settled, entry.ignored));
  if (was_there) {
    ignored_bytes_ -= room_for(*place);
    place = known_.erase(place);
  }
  if (!is_there) return;
  ignored_bytes_ += room_for(entry);
  known_.insert(place, std::move(entry));
}

void Tracker::learn(std::span<const Change> changes) {
  for (const Change& change : changes) {
    const Entry old = at(change.path);
    if (old.state.kind != Kind::unknown && old.state.kind != Kind::made_anew)
      put({.path = change.path, .state = change.after, .ignored = old.ignored});
  }
}

// Nothing for what lies in a folder that is left out whole.
std::optional<Entry> Tracker::entry_for(const Feed::Update& update) const {
  const std::string& path = update.path;
  const auto own =
      std::ranges::find_if(own_folders_, [&](const std::string& folder) { return is_at_or_beneath(path, folder); });
  if (path.ends_with(staged_name) || (own != own_folders_.end() && *own != path)) return std::nullopt;
  if (update.now == nullptr) return Entry{path, {Kind::absent}};
  const ListedItem& item = *update.now;
  if (path.empty()) return Entry{.state = {Kind::folder}, .partial = item.unreadable};
  if (item.inside_made_anew) return find(path) == nullptr ? std::nullopt : std::optional(Entry{path, {Kind::absent}});
  if (item.made_anew || own != own_folders_.end())
    return Entry{.path = path, .state = {Kind::made_anew}, .ignored = true};
  Entry entry = item.unreadable && !item.is_folder() ? Entry{path, {Kind::unsaved}} : stamped_entry(path, item.stamp);
  entry.partial = item.unreadable;
  entry.ignored = item.is_ignored() || entry.state.kind == Kind::ignored;
  return entry;
}

// All that may differ from what is known, sorted and without digests.
Result<Manifest> Tracker::list_news(const Scanner& scanner, const Cancel& cancel) {
  Manifest news;
  const auto visit = [&](const Feed::Update& update) {
    if (auto entry = entry_for(update)) news.push_back(std::move(*entry));
  };
  TRY(workspace_.feed().read(bookmark_, visit, cancel));
  const auto told = std::ssize(news);
  const auto is_told = [&](const std::string& path) {
    return std::ranges::binary_search(news.begin(), news.begin() + told, path, {}, &Entry::path);
  };
  for (const std::string& path : std::exchange(to_retry_, {})) {
    if (is_told(path)) continue;
    news.push_back(scanner.look_at(path));
    news.back().ignored = at(path).ignored;
  }
  if (!has_looked_) {
    for (const Entry& entry : known_) {
      if (!is_told(entry.path)) news.push_back({entry.path, {Kind::absent}});
    }
  }
  std::ranges::inplace_merge(news, news.begin() + told, {}, &Entry::path);
  return news;
}

void Tracker::choose_what_to_save(Manifest& news) {
  std::uint64_t taken = ignored_bytes_;
  std::vector<Entry*> ignored;
  for (Entry& entry : news) {
    const Entry* old = find(entry.path);
    if (old != nullptr) taken -= room_for(*old);
    if (old != nullptr && old->settled && old->stamp == entry.stamp && is_saved_by_content(entry.state)) {
      entry.state = old->state;
      entry.settled = true;
    }
    if (entry.ignored && entry.state.kind == Kind::too_large) entry.state.kind = Kind::ignored;
    if (room_for(entry) > 0) ignored.push_back(&entry);
  }
  std::ranges::stable_sort(ignored, {}, [](const Entry* entry) { return entry->state.size; });
  for (Entry* entry : ignored) {
    // A database that changes at each step must not fill the store.
    const std::uint64_t rewritten = has_looked_ && !entry->settled ? entry->state.size : 0;
    if (taken + room_for(*entry) <= ignored_limit_ && rewritten_bytes_ + rewritten <= ignored_limit_) {
      taken += room_for(*entry);
      rewritten_bytes_ += rewritten;
    } else {
      entry->state = {Kind::ignored, 0, entry->state.size};
      entry->settled = false;
    }
  }
}

Result<Tracker::Look> Tracker::look(const Scanner& scanner, const Wish& wish, const Cancel& cancel) {
  const std::int64_t last_ns = std::exchange(looked_ns_, os::now_ns());
  Manifest news = TRY(list_news(scanner, cancel));
  choose_what_to_save(news);
  const auto overtaken_ns = wish.overtaken_at ? wish.overtaken_at() : std::nullopt;
  for (Entry& entry : overtaken_ns ? std::span(news) : std::span<Entry>()) {
    if (entry.changed_ns != 0 && os::is_racy(entry.changed_ns, *overtaken_ns) && is_saved_by_content(entry.state))
      entry = {.path = entry.path, .state = {Kind::unsaved}, .ignored = entry.ignored};
  }
  Look look{.failure = scanner.save(news, cancel, wish.need)};
  if (cancel.stop_requested()) return cancelled();

  Manifest olds;
  for (const Entry& entry : news) {
    const Entry* old = find(entry.path);
    if (entry.state.kind == Kind::too_large && (old == nullptr || old->state.kind != Kind::too_large))
      look.newly_too_large.push_back(entry.path);
    if (entry.state.kind == Kind::unsaved && !look.failure) to_retry_.insert(entry.path);
    if (wish.compares) olds.push_back(at(entry.path));
  }
  if (std::exchange(has_looked_, true)) look.updates = news;
  for (Entry& entry : news) put(wish.compares ? entry : std::move(entry));

  std::vector<Compared> compared;
  for (std::size_t place = 0; place < olds.size(); ++place) {
    const Entry& old = olds[place];
    Entry& now = news[place];
    // What has gone from sight, as under a new ignore rule, may still be there.
    if (now.state.kind == Kind::absent) now.state = at(now.path).state;
    const bool was_saved = old.state.known() && old.state.kind != Kind::absent;
    const bool lost_sight =
        now.state.kind == Kind::unknown || now.state.kind == Kind::made_anew || now.state.kind == Kind::ignored;
    if (was_saved && !old.ignored && lost_sight) now = scanner.examine(now.path);
    auto change = change_between(old, now);
    if (change && wish.end_ns && now.changed_ns > *wish.end_ns) change->after = {Kind::later};
    if (change) compared.push_back({std::move(*change), old, now});
  }
  pair_moves(compared);
  mark_moved_in(compared, olds, scanner, last_ns);
  for (Compared& each : compared) look.changes.push_back(std::move(each.change));
  return look;
}

}  // namespace adze::undo

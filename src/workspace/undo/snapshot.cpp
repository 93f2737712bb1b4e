#include "workspace/undo/snapshot.hpp"

#include <algorithm>
#include <ranges>

namespace adze::undo {
namespace {

// `find` gives the entry of exactly that path, or null.
template <class Find>
Entry look_up(std::string_view path, const Find& find) {
  if (const Entry* entry = find(path)) return *entry;
  const Entry* above = nullptr;
  for (std::string_view up = path; above == nullptr && !up.empty();) {
    up = parent_of(up);
    above = find(up);
  }
  const bool absent = above != nullptr && above->state.known() && !(above->state.is_folder() && above->partial);
  return {std::string(path), {absent ? Kind::absent : Kind::unknown}};
}

std::set<std::string_view> paths_to_compare(const Snapshot& before, const Snapshot& after) {
  std::set<std::string_view> paths;
  auto old = before.listed.begin();
  for (const Entry& entry : after.listed) {
    for (; old != before.listed.end() && old->path < entry.path; ++old) paths.insert(old->path);
    const bool in_both = old != before.listed.end() && old->path == entry.path;
    if (!in_both || old->state != entry.state || old->stamp != entry.stamp) paths.insert(entry.path);
    if (in_both) ++old;
  }
  for (; old != before.listed.end(); ++old) paths.insert(old->path);
  for (const Snapshot* end : {&before, &after}) {
    for (const auto& each : end->extra) paths.insert(each.first);
  }
  paths.erase("");
  return paths;
}

bool was_passed_over(const State& state) { return state.kind == Kind::unknown || state.kind == Kind::ignored; }

bool differs(const Entry& before, const Entry& after) {
  if (before.state.kind == Kind::ignored) return after.state.kind == Kind::absent;
  if (was_passed_over(before.state) || was_passed_over(after.state)) return false;
  if (before.state.known() && after.state.known()) return before.state != after.state;
  return before.stamp != after.stamp;
}

// Tells the files that a turn moved in from the ones that it made or changed.
class OriginFinder {
 public:
  OriginFinder(const Snapshot& before, const Scanner& scanner) : before_(before), scanner_(scanner) {}

  Origin of(const Entry& old, const Entry& now) {
    const Origin usual = before_.named.contains(now.path) ? Origin::tool : Origin::command;
    // The listing of a killed turn has no inodes. A file at its old path is then taken for the same file.
    const bool same_file = old.state.kind == now.state.kind && (old.inode == 0 || old.inode == now.inode);
    if (!now.state.has_content() || same_file || !scanner_.is_older_than(now.path, before_.time_ns)) return usual;
    if (saved_inodes_.empty()) {
      for (const Entry& entry : before_.listed) note_saved(entry);
      for (const auto& [path, entry] : before_.extra) note_saved(entry);
    }
    return saved_inodes_.contains(now.inode) || saved_digests_.contains(now.state.digest) ? usual : Origin::moved_in;
  }

 private:
  void note_saved(const Entry& entry) {
    if (!entry.state.known()) return;
    saved_inodes_.insert(entry.inode);
    saved_digests_.insert(entry.state.digest);
  }

  const Snapshot& before_;
  const Scanner& scanner_;
  std::set<std::uint64_t> saved_inodes_;
  std::set<Digest> saved_digests_;
};

}  // namespace

Entry Snapshot::at(std::string_view path) const {
  Entry entry = look_up(path, [this](std::string_view wanted) {
    const auto found = std::ranges::lower_bound(listed, wanted, std::less<>(), &Entry::path);
    return found != listed.end() && found->path == wanted ? &*found : nullptr;
  });
  if (entry.state.known()) return entry;
  Entry other = look_up(path, [this](std::string_view wanted) {
    const auto found = extra.find(wanted);
    return found != extra.end() ? &found->second : nullptr;
  });
  return other.state.kind == Kind::unknown ? std::move(entry) : std::move(other);
}

void Snapshot::add_named(const std::string& path, const Manifest& saved) {
  named.insert(path);
  // From the last, so that a folder is said to be whole only once all in it has been judged and added.
  for (const Entry& entry : std::views::reverse(saved)) {
    const State known = at(entry.path).state;
    if (!known.known()) {
      extra.insert_or_assign(entry.path, entry);
    } else if (known.is_folder() && entry.state.is_folder() && !entry.partial) {
      extra.insert_or_assign(entry.path, Entry{entry.path, known});
    }
  }
}

Result<std::vector<Change>> changes_since(const Snapshot& before, Manifest listed, std::optional<std::int64_t> end_ns,
                                          const Scanner& scanner, const Cancel& cancel) {
  Snapshot after{std::move(listed)};
  for (const std::string& path : before.named) {
    const State state = after.at(path).state;
    if (state.known() && !state.is_folder()) continue;
    // What cannot be saved here is examined below, and then named as such.
    if (auto saved = scanner.save_named(path, cancel)) after.add_named(path, *saved);
  }
  std::vector<Change> changes;
  OriginFinder origins(before, scanner);
  for (const std::string_view path : paths_to_compare(before, after)) {
    if (cancel.stop_requested()) return cancelled();
    const Entry old = before.at(path);
    Entry now = after.at(path);
    const bool was_there = old.state.known() && old.state.kind != Kind::absent;
    if (was_there && was_passed_over(now.state)) now = scanner.examine(now.path);
    if (old.state.kind == Kind::ignored && now.state.kind == Kind::unknown) now = scanner.look_at(now.path);
    if (!differs(old, now)) continue;
    if (end_ns && now.changed_ns > *end_ns) now.state = {Kind::later};
    changes.push_back({old.path, old.state, now.state, origins.of(old, now)});
  }
  // The loss of an ignored file is worth a mention, but does not make a changing turn.
  if (std::ranges::all_of(changes, [](const Change& each) { return each.before.kind == Kind::ignored; }))
    changes.clear();
  return changes;
}

}  // namespace adze::undo

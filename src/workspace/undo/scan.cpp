#include "workspace/undo/scan.hpp"

#include <xxhash.h>

#include <atomic>
#include <set>

#include <algorithm>
#include <deque>
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "os/entry.hpp"
#include "os/environment.hpp"
#include "workspace/undo/last_copies.hpp"
#include "workspace/walk/walk.hpp"

namespace adze::undo {
namespace {

// For a file that a tool replaces.
constexpr std::uint64_t max_named_file_bytes = std::uint64_t{1} << 30;

// The most that a listing names inside ignored folders.
constexpr std::size_t max_entries_in_ignored = 10'000;

std::uint64_t hash_of_stamp(const os::EntryStamp& stamp) {
  const std::array<std::uint64_t, 5> fields = {stamp.size, static_cast<std::uint64_t>(stamp.modified_ns),
                                               static_cast<std::uint64_t>(stamp.changed_ns), stamp.inode, stamp.mode};
  return XXH3_64bits(fields.data(), sizeof fields);
}

Entry stamped_entry(std::string_view path, const os::EntryStamp& stamp, std::uint64_t size_limit) {
  Entry entry{
      .path = std::string(path), .stamp = hash_of_stamp(stamp), .changed_ns = stamp.changed_ns, .inode = stamp.inode};
  const auto mode = static_cast<std::uint16_t>(stamp.mode & 07777);
  switch (stamp.kind()) {
    case os::Listed::Kind::folder: return {.path = std::move(entry.path), .state = {Kind::folder, mode}};
    case os::Listed::Kind::link: entry.state = {Kind::link, 0, stamp.size}; break;
    case os::Listed::Kind::other: entry.state = {Kind::unsaved}; break;
    case os::Listed::Kind::file:
      entry.state =
          stamp.size > size_limit ? State{Kind::too_large, 0, stamp.size} : State{Kind::file, mode, stamp.size};
  }
  return entry;
}

// Its size is noted, by which a copy of it can be told later.
Entry ignored_entry(const WalkEntry& found) {
  const bool matters = found.is_file() && !is_made_anew(found.path);
  return {std::string(found.path), {Kind::ignored, 0, matters ? found.stamp().value_or(os::EntryStamp()).size : 0}};
}

// Gathers what the threads of a walk find, up to a limit.
class Gatherer {
 public:
  explicit Gatherer(std::size_t limit) : limit_(limit), shares_(walk_threads()) {}

  bool add(const WalkEntry& found, bool ignored) {
    Share& share = shares_[found.thread];
    if (++(ignored ? ignored_ : found.is_folder() ? folders_ : files_) > limit_) {
      share.partial.emplace(parent_of(found.path));
      return false;
    }
    if (ignored || found.kind == os::Listed::Kind::other) {
      share.entries.push_back(ignored_entry(found));
    } else if (const auto stamp = found.stamp()) {
      share.entries.push_back(stamped_entry(found.path, *stamp, max_file_bytes));
    } else if (stamp.error().code != Code::not_found) {
      share.entries.push_back({std::string(found.path), {Kind::unsaved}});
      return false;
    }
    return !ignored;
  }

  Listing finish(Entry start, const std::vector<std::string>& unreadable) && {
    std::set<std::string> partial(unreadable.begin(), unreadable.end());
    // Pointers are sorted, as entries are slow to move.
    std::vector<Entry*> order = {&start};
    for (Share& share : shares_) {
      for (Entry& entry : share.entries) order.push_back(&entry);
      partial.merge(share.partial);
    }
    std::ranges::stable_sort(order, {}, &Entry::path);
    Listing listing{.over_limit = files_ > limit_ || folders_ > limit_};
    listing.entries.reserve(order.size());
    for (Entry* entry : order) {
      entry->partial = entry->state.is_folder() && partial.contains(entry->path);
      listing.entries.push_back(std::move(*entry));
    }
    return listing;
  }

 private:
  struct alignas(64) Share {
    std::deque<Entry> entries;
    std::set<std::string> partial;
  };

  std::size_t limit_;
  std::vector<Share> shares_;
  std::atomic<std::size_t> files_ = 0;
  std::atomic<std::size_t> folders_ = 0;
  std::atomic<std::size_t> ignored_ = 0;
};

// Gives those that must be read.
std::vector<Entry*> reuse_digests(Manifest& entries, const Manifest& earlier) {
  std::vector<Entry*> rest;
  auto old = earlier.begin();
  for (Entry& entry : entries) {
    if (entry.state.kind != Kind::file && entry.state.kind != Kind::link) continue;
    while (old != earlier.end() && old->path < entry.path) ++old;
    if (old != earlier.end() && old->settled && old->stamp == entry.stamp && old->path == entry.path) {
      entry.state = old->state;
      entry.settled = true;
    } else {
      rest.push_back(&entry);
    }
  }
  return rest;
}

}  // namespace

bool is_racy(std::int64_t changed_ns, std::int64_t time_ns) {
  constexpr std::int64_t second = 1'000'000'000;
  // Times advance with the kernel's tick, of 10 ms at most, or by up to 2 s where a file system keeps whole seconds.
  return changed_ns >= time_ns - (changed_ns % second == 0 ? 2 * second : 0) - second / 50;
}

Scanner::Scanner(const Workspace& workspace, const Contents& contents, std::size_t file_limit)
    : workspace_(workspace), contents_(contents), file_limit_(file_limit), own_folders_(workspace.inner_folders()) {
  for (const Path& own : {os::data_folder(), os::data_folder() / "checkpoints", os::cache_folder()}) {
    std::error_code ignored;
    const Path relative = std::filesystem::weakly_canonical(own, ignored).lexically_relative(workspace.root());
    if (!relative.empty() && *relative.begin() != "..") own_folders_.push_back(relative);
  }
}

bool Scanner::is_own(std::string_view path) const {
  return path.ends_with(staged_name) || std::ranges::count(own_folders_, path) > 0;
}

Result<Listing> Scanner::list(bool in_order, const Cancel& cancel) const { return list_from("", in_order, cancel); }

Result<Listing> Scanner::list_from(const std::string& start, bool in_order, const Cancel& cancel) const {
  Gatherer gatherer(file_limit_);
  Mutex mutex;
  std::set<std::string> ignored_folders;
  const auto on_ignored = [&](const WalkEntry& found) {
    gatherer.add(found, true);
    if (!found.is_folder() || is_made_anew(found.path) || is_own(found.path)) return;
    const Lock lock(mutex);
    ignored_folders.emplace(found.path);
  };
  const WalkOptions options{.start = start,
                            .ignoring = start.empty() ? Ignoring::as_git : Ignoring::nothing,
                            .on_ignored = on_ignored,
                            .parallel = !in_order};
  const auto visit = [&](const WalkEntry& found) { return gatherer.add(found, is_own(found.path)); };
  const WalkReport report = TRY(walk(workspace_, options, visit, cancel));
  // Their files are not saved, but undo must know when one has gone: a new file may then be its only copy.
  std::size_t named = 0;
  const auto name_ignored = [&](const WalkEntry& found) {
    if (named++ < max_entries_in_ignored) gatherer.add(found, true);
    return named < max_entries_in_ignored && !is_made_anew(found.path) && !is_own(found.path);
  };
  for (const std::string& folder : ignored_folders) {
    if (named >= max_entries_in_ignored) break;
    // One that cannot be read stays a single entry.
    (void)walk(workspace_, {.start = folder, .ignoring = Ignoring::nothing, .parallel = false}, name_ignored, cancel);
  }
  return std::move(gatherer).finish(start.empty() ? Entry{"", {Kind::folder}} : look_at(start, 0), report.unreadable);
}

Result<> Scanner::save_one(Entry& entry, Need need) const {
  State state = std::exchange(entry.state, {Kind::unsaved});
  const bool settled = !is_racy(entry.changed_ns, now_ns());
  const auto as_listed = [&](int folder, const char* name) {
    const auto stamp = os::stamp_entry(folder, name);
    return stamp && hash_of_stamp(*stamp) == entry.stamp;
  };
  if (state.kind == Kind::link) {
    const std::string name = last_name(entry.path);
    const auto parent = workspace_.folder().open_folder(std::string(parent_of(entry.path)));
    if (!parent) return {};
    const auto target = os::entry::link_target(parent->fd(), name);
    if (!target || !as_listed(parent->fd(), name.c_str())) return {};
    state.size = target->size();
    state.digest = TRY(contents_.save(*target, need));
  } else if (state.size > 0) {
    const auto file = workspace_.folder().open_to_read(entry.path);
    if (!file) return {};
    const auto digest = contents_.save(file->get(), state.size, need);
    if (!as_listed(file->get(), "") || (!digest && digest.error().code == Code::stale)) return {};
    state.digest = TRY(digest);
  }
  entry.state = state;
  entry.settled = settled;
  return {};
}

std::optional<Error> Scanner::save(Manifest& entries, const Manifest& earlier, const Cancel& cancel, Need need) const {
  std::vector<Entry*> unread = reuse_digests(entries, earlier);
  // Where the disk has room for only some, the large files wait until the many small ones are saved.
  std::ranges::stable_partition(unread, [](const Entry* entry) { return entry->state.size < 65'536; });
  std::atomic<std::size_t> next = 0;
  std::once_flag first_failure;
  std::optional<Error> failure;
  const auto work = [&] {
    for (std::size_t index = next++; index < unread.size(); index = next++) {
      Entry& entry = *unread[index];
      if (cancel.stop_requested()) {
        entry.state = {Kind::unsaved};
      } else if (const auto saved = save_one(entry, need); !saved) {
        std::call_once(first_failure, [&] {
          failure = saved.error();
          if (failure->code != Code::limit) failure->message.insert(0, excerpt(entry.path, 200) + ": ");
        });
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(walk_threads(), unread.size() / 32)) helpers.emplace_back(work);
    work();
  }
  return failure;
}

Entry Scanner::look_at(const std::string& path, std::uint64_t size_limit) const {
  const auto parent = workspace_.folder().open_folder(std::string(parent_of(path)));
  const auto stamp = parent ? os::stamp_entry(parent->fd(), last_name(path).c_str()) : std::unexpected(parent.error());
  if (stamp) return stamped_entry(path, *stamp, size_limit);
  // Nothing is beneath a link.
  const bool absent = stamp.error().code == Code::not_found || stamp.error().code == Code::outside_workspace;
  return {path, {absent ? Kind::absent : Kind::unsaved}};
}

Entry Scanner::examine(const std::string& path, std::uint64_t size_limit) const {
  Manifest one = {look_at(path, size_limit)};
  (void)save(one, {}, {}, Need::urgent);  // a failure shows as `unsaved`
  return std::move(one.front());
}

bool Scanner::is_older_than(const std::string& path, std::int64_t time_ns) const {
  const auto parent = workspace_.folder().open_folder(std::string(parent_of(path)));
  const auto born = parent ? os::birth_ns(parent->fd(), last_name(path).c_str()) : std::unexpected(parent.error());
  return born && !is_racy(*born, time_ns);
}

Result<Manifest> Scanner::save_named(const std::string& path, const Cancel& cancel) const {
  Manifest entries;
  if (path.empty() || std::ranges::count(split(path, '/'), ".git") > 0) return entries;
  for (std::size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    entries.push_back(look_at(path.substr(0, slash), max_file_bytes));
    entries.back().partial = true;
  }
  if (Entry entry = look_at(path, max_named_file_bytes); !entry.state.is_folder()) {
    entries.push_back(std::move(entry));
  } else {
    Listing listing = TRY(list_from(path, false, cancel));
    std::ranges::move(listing.entries, std::back_inserter(entries));
  }
  if (auto failure = save(entries, {}, cancel, Need::urgent)) return std::unexpected(std::move(*failure));
  if (cancel.stop_requested()) return cancelled();
  return entries;
}

Result<std::optional<std::string>> why_not_saved(const Workspace& workspace, const std::string& folder,
                                                 const Cancel& cancel) {
  std::optional<std::string> why;
  std::size_t count = 0;
  const auto holds_git = [&](std::string_view path) {
    const auto opened = workspace.folder().open_folder(std::string(path));
    return opened && os::stamp_entry(opened->fd(), ".git");
  };
  if (holds_git(folder)) return "it holds a git repository";
  const auto visit = [&](const WalkEntry& found) {
    if (why) return false;
    if (++count > max_files) {
      why = fmt::format("it holds more than {} files", max_files);
    } else if (found.is_folder() && holds_git(found.path)) {
      why = fmt::format("{} is a git repository", found.path);
    } else if (found.is_file() && found.stamp().value_or(os::EntryStamp()).size > max_file_bytes) {
      why = fmt::format("{} is larger than {}", found.path, byte_size(max_file_bytes));
    } else if (found.kind == os::Listed::Kind::other || (found.is_file() && !found.open())) {
      why = fmt::format("{} cannot be read", found.path);
    }
    return true;
  };
  const WalkReport report =
      TRY(walk(workspace, {.start = folder, .ignoring = Ignoring::nothing, .parallel = false}, visit, cancel));
  if (!why && !report.unreadable.empty()) why = fmt::format("{} cannot be read", report.unreadable.front());
  return why;
}

}  // namespace adze::undo

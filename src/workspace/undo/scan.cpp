#include "workspace/undo/scan.hpp"

#include <xxhash.h>

#include <algorithm>
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "os/entry.hpp"
#include "os/environment.hpp"
#include "workspace/walk/walk.hpp"

namespace adze::undo {
namespace {

// For a file that a tool replaces.
constexpr std::uint64_t max_named_file_bytes = std::uint64_t{1} << 30;

std::uint64_t hash_of_stamp(const os::EntryStamp& stamp) {
  const std::array<std::uint64_t, 5> fields = {stamp.size, static_cast<std::uint64_t>(stamp.modified_ns),
                                               static_cast<std::uint64_t>(stamp.changed_ns), stamp.inode, stamp.mode};
  return XXH3_64bits(fields.data(), sizeof fields);
}

}  // namespace

Entry stamped_entry(std::string_view path, const os::EntryStamp& stamp, std::uint64_t size_limit) {
  const auto mode = static_cast<std::uint16_t>(stamp.mode & 07777);
  Entry entry{.path = std::string(path),
              .stamp = hash_of_stamp(stamp),
              .inode = stamp.inode,
              .identity = hash_of_stamp({.size = stamp.size, .modified_ns = stamp.modified_ns, .inode = stamp.inode}),
              .changed_ns = stamp.changed_ns};
  switch (stamp.kind()) {
    case os::Listed::Kind::folder:
      return {.path = std::move(entry.path), .state = {Kind::folder, mode}, .identity = stamp.inode};
    case os::Listed::Kind::link: entry.state = {Kind::link, 0, stamp.size}; break;
    case os::Listed::Kind::other: entry.state = {Kind::ignored}; break;
    case os::Listed::Kind::file:
      entry.state =
          stamp.size > size_limit ? State{Kind::too_large, 0, stamp.size} : State{Kind::file, mode, stamp.size};
  }
  return entry;
}

Result<> Scanner::save_one(Entry& entry, Need need) const {
  State state = std::exchange(entry.state, {Kind::unsaved, 0, entry.state.size});
  const bool settled = !os::is_racy(entry.changed_ns, os::now_ns());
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

std::optional<Error> Scanner::save(Manifest& entries, const Cancel& cancel, Need need) const {
  std::vector<Entry*> unread;
  for (Entry& entry : entries) {
    if (!entry.settled && (entry.state.kind == Kind::file || entry.state.kind == Kind::link)) unread.push_back(&entry);
  }
  // Where the disk has room for only some, the large files wait until the many small ones are saved.
  std::ranges::stable_partition(unread, [](const Entry* entry) { return entry->state.size < 65'536; });
  std::ranges::stable_partition(unread, [](const Entry* entry) { return !entry->ignored; });
  std::once_flag first_failure;
  std::optional<Error> failure;
  share_out(unread.size(), [&](std::size_t place, unsigned /*thread*/) {
    Entry& entry = *unread[place];
    // A fault of the disk often passes, and without this copy the file could not be put back.
    const auto save_it = [&, listed = entry.state] {
      auto saved = save_one(entry, need);
      if (entry.state.kind != Kind::unsaved || (!saved && saved.error().code == Code::limit)) return saved;
      entry.state = listed;
      return save_one(entry, need);
    };
    if (cancel.stop_requested()) {
      entry.state = {Kind::unsaved};
    } else if (const auto saved = save_it(); !saved) {
      std::call_once(first_failure, [&] {
        failure = saved.error();
        if (failure->code != Code::limit) failure->message.insert(0, excerpt(entry.path, 200) + ": ");
      });
    }
  });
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
  (void)save(one, {}, Need::urgent);  // a failure shows as `unsaved`
  return std::move(one.front());
}

bool Scanner::is_older_than(const std::string& path, std::int64_t time_ns) const {
  const auto parent = workspace_.folder().open_folder(std::string(parent_of(path)));
  const auto born = parent ? os::birth_ns(parent->fd(), last_name(path).c_str()) : std::unexpected(parent.error());
  return born && !os::is_racy(*born, time_ns);
}

// Of the last entry, which is a folder.
Result<> Scanner::add_contents(Manifest& entries, const Cancel& cancel) const {
  const auto visit = [&](const WalkEntry& found) {
    const auto stamp = found.stamp();
    entries.push_back(stamp ? stamped_entry(found.path, *stamp) : Entry{std::string(found.path), {Kind::unsaved}});
    return stamp.has_value();
  };
  const WalkReport report = TRY(walk(
      workspace_, {.start = entries.back().path, .ignoring = Ignoring::nothing, .parallel = false}, visit, cancel));
  std::ranges::sort(entries, {}, &Entry::path);
  for (Entry& entry : entries)
    entry.partial = entry.partial || std::ranges::binary_search(report.unreadable, entry.path);
  return {};
}

Result<Manifest> Scanner::save_named(const std::string& path, const Cancel& cancel) const {
  Manifest entries;
  if (path.empty() || std::ranges::count(split(path, '/'), ".git") > 0) return entries;
  for (std::size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    entries.push_back(look_at(path.substr(0, slash), max_file_bytes));
    entries.back().partial = true;
  }
  if (entries.emplace_back(look_at(path, max_named_file_bytes)).state.is_folder()) TRY(add_contents(entries, cancel));
  if (auto failure = save(entries, cancel, Need::urgent)) return std::unexpected(std::move(*failure));
  if (cancel.stop_requested()) return cancelled();
  return entries;
}

Result<std::optional<std::string>> why_not_saved(const Workspace& workspace, const std::string& folder,
                                                 const Cancel& cancel) {
  std::optional<std::string> why;

  const auto holds_git = [&](std::string_view path) {
    const auto opened = workspace.folder().open_folder(std::string(path));
    return opened && os::stamp_entry(opened->fd(), ".git");
  };
  if (holds_git(folder)) return "it holds a git repository";
  const auto visit = [&](const WalkEntry& found) {
    if (why) return false;
    if (found.is_folder() && holds_git(found.path)) {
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

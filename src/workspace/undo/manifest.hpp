// What a checkpoint knows of each path.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace adze::undo {

inline constexpr std::uint64_t max_file_bytes = std::uint64_t{50} << 20;

using Digest = std::array<std::uint64_t, 2>;

// The letters are stored.
enum class Kind : char {
  absent = '-',
  file = 'f',
  link = 'l',
  folder = 'd',
  moved = 'm',    // a file without a saved copy that has only changed its name; its digest tells it from others
                  // The rest cannot be restored, and say why.
  unknown = '?',  // nobody looked
  ignored = 'i',
  made_anew = 'n',
  too_large = 'b',
  unsaved = 'u',  // unreadable, no regular file, or changed before it was read
  later = 't',    // it changed after its turn had ended
};

struct State {
  Kind kind = Kind::unknown;
  std::uint16_t mode = 0;  // permissions of a file or a folder
  std::uint64_t size = 0;
  Digest digest{};  // of a file's bytes or a link's target; zero when there are none

  bool known() const { return kind == Kind::absent || kind == Kind::file || kind == Kind::link || is_folder(); }
  bool can_return() const { return known() || kind == Kind::moved; }
  bool is_folder() const { return kind == Kind::folder; }
  bool has_content() const { return (kind == Kind::file || kind == Kind::link) && size > 0; }
  bool operator==(const State&) const = default;
};

// What is known of where a changed file's new bytes came from.
enum class Origin : std::uint8_t {
  command,   // or anything else that adze does not see into
  tool,      // a file tool wrote them
  moved_in,  // the file is older than the turn, and no checkpoint had saved it under its old name
  ignored,   // a command made or changed a file that git ignores, and undo leaves it as it is
};

struct Entry {
  std::string path;  // relative to the workspace, whose own is empty
  State state;
  std::uint64_t stamp = 0;  // a hash of size, times, inode and mode
  bool settled = false;     // it was old enough when it was read that any further change gives another stamp
  bool partial = false;     // of a folder: it may hold more than is listed
  Origin origin = Origin::command;
  bool ignored = false;
  // These three are not stored.
  std::uint64_t inode = 0;
  std::uint64_t identity = 0;  // a hash of what a rename keeps: the inode, and a file's size and time
  std::int64_t changed_ns = 0;

  bool operator==(const Entry&) const = default;
};

// Sorted by path, so a folder comes before what it holds.
using Manifest = std::vector<Entry>;

struct Change {
  std::string path;
  State before;
  State after;
  Origin origin = Origin::command;
  bool was_ignored = false;  // not stored
};

inline std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}
inline std::string last_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

// What a list of entries says of a path; `absent` only where that is certain. `find` gives the entry of exactly that
// path, or null.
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

inline Entry entry_in(const Manifest& entries, std::string_view path) {
  return look_up(path, [&](std::string_view wanted) {
    const auto found = std::ranges::lower_bound(entries, wanted, std::less<>(), &Entry::path);
    return found != entries.end() && found->path == wanted ? &*found : nullptr;
  });
}

}  // namespace adze::undo

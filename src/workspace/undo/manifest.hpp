// What a checkpoint knows of each path.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace adze::undo {

using Digest = std::array<std::uint64_t, 2>;

// The letters are stored.
enum class Kind : char {
  absent = '-',
  file = 'f',
  link = 'l',
  folder = 'd',
  // The rest cannot be restored, and say why.
  unknown = '?',  // nobody looked
  ignored = 'i',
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
  bool is_folder() const { return kind == Kind::folder; }
  bool has_content() const { return (kind == Kind::file || kind == Kind::link) && size > 0; }
  bool operator==(const State&) const = default;
};

// What is known of where a changed file's new bytes came from.
enum class Origin : std::uint8_t {
  command,   // or anything else that adze does not see into
  tool,      // a file tool wrote them
  moved_in,  // the file is older than the turn, and no checkpoint had saved it under its old name
};

struct Entry {
  std::string path;  // relative to the workspace, whose own is empty
  State state;
  std::uint64_t stamp = 0;  // a hash of size, times, inode and mode
  bool settled = false;     // it was old enough when it was read that any further change gives another stamp
  bool partial = false;     // of a folder: it may hold more than is listed
  Origin origin = Origin::command;
  // These two are not stored.
  std::int64_t changed_ns = 0;
  std::uint64_t inode = 0;

  bool operator==(const Entry& other) const {
    return path == other.path && state == other.state && stamp == other.stamp && settled == other.settled &&
           partial == other.partial;
  }
};

// Sorted by path, so a folder comes before what it holds.
using Manifest = std::vector<Entry>;

struct Change {
  std::string path;
  State before;
  State after;
  Origin origin = Origin::command;
};

inline std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}
inline std::string last_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

// On the clock of file times.
inline std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace adze::undo

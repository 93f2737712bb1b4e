// Reading folders, and reaching their entries by name. No link is ever followed. Thread-safe.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "os/fd.hpp"

namespace adze::os {

struct Listed {
  enum class Kind : std::uint8_t { file, folder, link, other };

  std::string name;
  Kind kind = Kind::other;
};

// In no order, and without `.` and `..`. `folder` must not have been listed before.
Result<std::vector<Listed>> list_entries(int folder);

// What lstat tells. A file whose stamp is the same has not changed, unless it did so within a tick of the clock.
struct EntryStamp {
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;  // since 1970
  std::int64_t changed_ns = 0;
  std::uint64_t inode = 0;
  std::uint32_t mode = 0;  // type and permissions
  std::uint32_t links = 0;

  Listed::Kind kind() const;
  bool operator==(const EntryStamp&) const = default;
};

// On the clock of file times.
std::int64_t now_ns();
// Whether a file of this change time might still change, after `time_ns`, without getting another.
bool is_racy(std::int64_t changed_ns, std::int64_t time_ns);

// In each of these `name` is one entry of `folder`, not a path. The empty name stamps the descriptor itself.
Result<EntryStamp> stamp_entry(int folder, const char* name);
// Never waits, also for a FIFO.
Result<Fd> open_entry(int folder, const char* name);

// When the file itself was made, which no rename changes. Where the file system does not keep that: its last write.
Result<std::int64_t> birth_ns(int folder, const char* name);

// Whether an open file has hard links.
bool has_other_names(int fd);

// How many processors this process may run on.
unsigned usable_processors();

}  // namespace adze::os

// Files too large to pass through memory, which are written under one name and put in place when whole.
#pragma once

#include <cstdint>

#include "os/files.hpp"

namespace adze::os {

// 0 for anything but a regular file.
std::uint64_t file_size(const Path& path);
// What this user may still write to the disk that holds an existing folder.
Result<std::uint64_t> free_disk_bytes(const Path& folder);
struct DiskSpace {
  std::uint64_t total = 0;  // 0 where the file system does not tell
  std::uint64_t free = 0;   // for this user
};
Result<DiskSpace> disk_space(int fd);
// Renames a file, once its content is on the disk.
Result<> move_file(const Path& from, const Path& to);
// Two files or folders change places in one step.
Result<> exchange(const Path& one, const Path& other);
// Does nothing when it cannot.
void remove_file(const Path& path);
// The same for a folder with all that it holds, also where that is read-only, as Go leaves its modules.
void remove_tree(const Path& path);
// Whether an open file or folder has no name any more.
bool is_deleted(int fd);

}  // namespace adze::os

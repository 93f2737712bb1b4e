#include "os/disk.hpp"
#include "os/portable.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdio>

namespace adze::os {

std::uint64_t file_size(const Path& path) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

Result<std::uint64_t> free_disk_bytes(const Path& folder) {
  std::error_code error;
  const auto space = std::filesystem::space(folder, error);
  if (error) return system_error(folder.native(), error.value());
  return space.available;
}

Result<DiskSpace> disk_space(int fd) {
  struct statvfs status{};
  if (::fstatvfs(fd, &status) != 0) return system_error("Cannot examine the disk");
  return DiskSpace{status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
}

Result<> move_file(const Path& from, const Path& to) {
  const Fd fd = TRY(open_to_read(from));
  TRY(sync(fd.get()));
  std::error_code error;
  std::filesystem::rename(from, to, error);
  if (error) return system_error(to.native(), error.value());
  return {};
}

Result<> exchange(const Path& one, const Path& other) {
  if (rename_with(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), Rename::exchange) == 0) return {};
  const int number = errno;
  return system_error("Cannot swap " + other.native(), number);
}

void remove_file(const Path& path) {
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
}

void remove_tree(const Path& path) {
  namespace fs = std::filesystem;
  std::error_code failed;
  fs::remove_all(path, failed);
  if (!failed) return;
  for (fs::recursive_directory_iterator entry(path, failed); !failed && entry != end(entry); entry.increment(failed)) {
    if (fs::is_directory(entry->symlink_status(failed))) fs::permissions(*entry, fs::perms::owner_all, failed);
  }
  fs::remove_all(path, failed);
}

bool is_deleted(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && status.st_nlink == 0;
}

}  // namespace adze::os

#include "os/entry.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/portable.hpp"

namespace adze::os::entry {
namespace {

Result<> checked(int status, std::string_view what) {
  if (status != 0) return system_error(what);
  return {};
}

// As far as the file system and this user's rights allow.
void copy_attributes(int from, int to) {
  ::fremovexattr(to, "system.posix_acl_access");  // what a new file inherits from its folder
  std::string names(std::max<ssize_t>(::flistxattr(from, nullptr, 0), 0), '\0');
  if (names.empty()) return;
  names.resize(std::max<ssize_t>(::flistxattr(from, names.data(), names.size()), 0));
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const std::string_view name : split(names, '\0')) {
    const ssize_t size = ::fgetxattr(from, name.data(), value.data(), value.size());
    if (size >= 0) ::fsetxattr(to, name.data(), value.data(), size, 0);
  }
}

}  // namespace

Result<std::string> link_target(int folder, const std::string& name) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = ::readlinkat(folder, name.c_str(), target.data(), target.size());
  if (size < 0) return system_error("Cannot read the link");
  return std::string(target.data(), static_cast<std::size_t>(size));
}

Result<Fd> make_file(int folder, const std::string& name, std::uint32_t permissions) {
  Fd fd(::openat(folder, name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  if (!fd) return system_error("Cannot make a file");
  return fd;
}

Result<> make_folder(int folder, const std::string& name, std::uint32_t permissions) {
  return checked(::mkdirat(folder, name.c_str(), permissions), "Cannot make a folder");
}

Result<> make_link(int folder, const std::string& name, const std::string& target) {
  return checked(::symlinkat(target.c_str(), folder, name.c_str()), "Cannot make a link");
}

Result<> rename(int folder, const std::string& from, const std::string& to) {
  return checked(::renameat(folder, from.c_str(), folder, to.c_str()), "Cannot rename");
}

Result<> remove(int folder, const std::string& name) {
  return checked(::unlinkat(folder, name.c_str(), 0), "Cannot remove");
}

Result<> remove_folder(int folder, const std::string& name) {
  if (::unlinkat(folder, name.c_str(), AT_REMOVEDIR) == 0) return {};
  if (errno == ENOTEMPTY) return fail(Code::exists, "The folder is not empty");
  return system_error("Cannot remove");
}

Result<Fd> open_to_write(int folder, const std::string& name, Writing writing) {
  const int appends = writing == Writing::at_the_end ? O_APPEND : 0;
  Fd fd(::openat(folder, name.c_str(), O_WRONLY | appends | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!fd) return system_error("Cannot write");
  return fd;
}

Result<> truncate(int fd, std::uint64_t size) {
  return checked(::ftruncate(fd, static_cast<off_t>(size)), "Cannot write");
}

Result<> check_writable(int folder, const std::string& name) {
  return checked(::faccessat(folder, name.c_str(), W_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW), "Cannot write");
}

Result<> move(int from, const std::string& name, int to, const std::string& new_name) {
  int status = rename_with(from, name.c_str(), to, new_name.c_str(), Rename::no_replace);
  // NFS and many FUSE file systems lack the flag. The kernel has found the name free before it asked them.
  if (status != 0 && errno == EINVAL) status = ::renameat(from, name.c_str(), to, new_name.c_str());
  return checked(status, "Cannot rename");
}

Result<> copy_content(int from, int to) {
  if (::lseek(to, 0, SEEK_SET) != 0) return system_error("Cannot write");
  std::string buffer(std::size_t{1} << 16, '\0');
  std::uint64_t copied = 0;
  while (const std::size_t count = TRY(read_at(from, buffer, copied))) {
    TRY(write_all(to, {buffer.data(), count}));
    copied += count;
  }
  return truncate(to, copied);
}

Result<bool> copy_identity(int from, int to) {
  struct stat old{};
  struct stat fresh{};
  if (::fstat(from, &old) != 0 || ::fstat(to, &fresh) != 0) return system_error("Cannot examine a file");
  const bool same_owner = old.st_uid == fresh.st_uid && old.st_gid == fresh.st_gid;
  if (!same_owner && ::fchown(to, old.st_uid, old.st_gid) != 0) return false;
  copy_attributes(from, to);
  return ::fchmod(to, old.st_mode & 07777) == 0 && old.st_nlink == 1;
}

Result<> set_mode(int folder, const std::string& name, std::uint32_t permissions) {
  const int status =
      name.empty() ? ::fchmod(folder, permissions) : ::fchmodat(folder, name.c_str(), permissions, AT_SYMLINK_NOFOLLOW);
  return checked(status, "Cannot set the mode");
}

Result<> set_modified(int fd, std::int64_t nanoseconds) {
  constexpr std::int64_t second = 1'000'000'000;
  const std::array<timespec, 2> times = {{{0, UTIME_OMIT}, {nanoseconds / second, nanoseconds % second}}};
  return checked(::futimens(fd, times.data()), "Cannot set the time");
}

Result<> sync_all(int fd) { return checked(::syncfs(fd), "Cannot write to the disk"); }

std::string boot_id() { return std::string(trim(read_file("/proc/sys/kernel/random/boot_id", 4096).value_or(""))); }

}  // namespace adze::os::entry

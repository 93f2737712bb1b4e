#include "os/listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sys/syscall.h>
#include <array>
#include <chrono>
#include <cstddef>

namespace adze::os {

Listed::Kind EntryStamp::kind() const {
  if (S_ISREG(mode)) return Listed::Kind::file;
  if (S_ISDIR(mode)) return Listed::Kind::folder;
  return S_ISLNK(mode) ? Listed::Kind::link : Listed::Kind::other;
}

Result<std::vector<Listed>> list_entries(int folder) {
  std::vector<Listed> entries;
  alignas(dirent) std::array<char, 32768> records;
  for (;;) {
    const ssize_t size = ::syscall(SYS_getdents64, folder, records.data(), records.size());
    if (size < 0) return system_error("Cannot list a folder");
    if (size == 0) return entries;
    if (entries.empty()) entries.reserve(size / offsetof(dirent, d_name));  // enough for the shortest names
    for (ssize_t offset = 0; offset < size;) {
      const auto* record = reinterpret_cast<const dirent*>(records.data() + offset);
      offset += record->d_reclen;
      const std::string_view name = record->d_name;
      if (name == "." || name == "..") continue;
      EntryStamp stamp{.mode = static_cast<std::uint32_t>(DTTOIF(record->d_type))};
      // Some file systems leave the type out.
      if (record->d_type == DT_UNKNOWN) stamp = stamp_entry(folder, record->d_name).value_or(stamp);
      entries.push_back({std::string(name), stamp.kind()});
    }
  }
}

Result<EntryStamp> stamp_entry(int folder, const char* name) {
  struct stat status{};
  if (::fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0) return system_error(name);
  // Unsigned, so that a date past 2262 wraps around.
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return EntryStamp{.size = static_cast<std::uint64_t>(status.st_size),
                    .modified_ns = nanoseconds(status.st_mtim),
                    .changed_ns = nanoseconds(status.st_ctim),
                    .inode = status.st_ino,
                    .mode = status.st_mode,
                    .links = static_cast<std::uint32_t>(status.st_nlink)};
}

std::int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

bool is_racy(std::int64_t changed_ns, std::int64_t time_ns) {
  constexpr std::int64_t second = 1'000'000'000;
  // Times advance with the kernel's tick, of 10 ms at most, or by up to 2 s where a file system keeps whole seconds.
  return changed_ns >= time_ns - (changed_ns % second == 0 ? 2 * second : 0) - second / 50;
}

Result<Fd> open_entry(int folder, const char* name) {
  Fd fd(::openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!fd) return system_error(name);
  return fd;
}

Result<std::int64_t> birth_ns(int folder, const char* name) {
  struct statx status{};
  const bool known = ::statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) == 0 &&
                     (status.stx_mask & STATX_BTIME) != 0 && status.stx_btime.tv_sec > 0;
  if (!known) return TRY(stamp_entry(folder, name)).modified_ns;
  return status.stx_btime.tv_sec * 1'000'000'000 + status.stx_btime.tv_nsec;
}

bool has_other_names(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && status.st_nlink > 1;
}

unsigned usable_processors() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed)) : 1;
}

}  // namespace adze::os

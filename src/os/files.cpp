#include "os/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/bytes.hpp"

namespace adze::os {
namespace {

Result<Fd> open_path(const Path& path, int flags) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0600));
  if (!fd) return system_error(path.native());
  return fd;
}

// Also where the last link leads to a file that is yet to be made.
Path behind_links(Path path) {
  constexpr int most_links = 40;
  for (int followed = 0; followed < most_links; ++followed) {
    std::error_code no_link;
    const Path target = std::filesystem::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

Result<> stage_and_rename(const Path& staged, const Path& target, std::string_view content, Durable durable) {
  const Fd fd = TRY(open_path(staged, O_WRONLY | O_CREAT | O_EXCL));
  if (struct stat old{}; ::stat(target.c_str(), &old) == 0) ::fchmod(fd.get(), old.st_mode & 07777);
  TRY(write_all(fd.get(), content));
  if (durable == Durable::yes) TRY(sync(fd.get()));
  if (::rename(staged.c_str(), target.c_str()) != 0) return system_error("Cannot rename");
  return {};
}

}  // namespace

bool exists(const Path& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

std::vector<Path> list_folder(const Path& folder) {
  std::vector<Path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

Result<Fd> open_to_read(const Path& path) { return open_path(path, O_RDONLY | O_NONBLOCK); }

Result<std::string> read_file(const Path& path, std::size_t limit) {
  const Fd fd = TRY(open_to_read(path));
  auto bytes = read_all(fd.get(), limit);
  if (!bytes) return fail(bytes.error().code, "{}: {}", path.native(), bytes.error().message);
  return bytes;
}

Result<std::string> read_regular_file(const Path& path, std::size_t limit) {
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return fail(Code::not_text, "{}: It is not a regular file", path.native());
  }
  return read_file(path, limit);
}

Result<> make_private_folders(const Path& folder) {
  if (folder.empty() || ::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) return {};
  if (errno == ENOENT && folder.has_relative_path()) {
    TRY(make_private_folders(folder.parent_path()));
    if (::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) return {};
  }
  const int number = errno;
  return system_error("Cannot make the folder " + folder.native(), number);
}

Result<Fd> open_to_append(const Path& path) {
  TRY(make_private_folders(path.parent_path()));
  return open_path(path, O_RDWR | O_CREAT | O_APPEND);
}

Result<Fd> open_scratch_file() {
  const char* folder = std::getenv("TMPDIR");
  const Path path = Path(folder != nullptr && *folder != '\0' ? folder : "/tmp") / ("adze-" + random_hex(16));
  auto fd = open_path(path, O_RDWR | O_CREAT | O_EXCL | O_APPEND);
  if (fd) ::unlink(path.c_str());
  return fd;
}

Result<> replace_file(const Path& path, std::string_view content, Durable durable) {
  TRY(make_private_folders(path.parent_path()));
  const Path target = behind_links(path);
  const Path staged = target.parent_path() / (".staged-" + random_hex(12));
  const auto done = stage_and_rename(staged, target, content, durable);
  if (done) return {};
  ::unlink(staged.c_str());
  return fail(Code::failed, "Cannot save {}: {}", path.native(), done.error().message);
}

bool try_lock(int fd) { return ::flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

bool try_shared_lock(int fd) { return ::flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

Result<> wait_for_lock(int fd, Millis timeout, const Cancel& cancel) {
  // A blocking flock could not be cancelled.
  for (const Deadline deadline = after(timeout); !try_lock(fd);) {
    if (Clock::now() > deadline) return fail(Code::timeout, "Another program has held its lock for too long");
    if (!sleep_until(after(Millis(2)), cancel)) return cancelled();
  }
  return {};
}

Result<Fd> lock_file(const Path& path, const Cancel& cancel, Millis timeout) {
  Fd fd = TRY(open_to_append(path));
  const auto locked = wait_for_lock(fd.get(), timeout, cancel);
  if (locked) return fd;
  if (locked.error().code == Code::cancelled) return cancelled();
  return fail(Code::timeout, "Another adze holds the lock {}.", path.native());
}

}  // namespace adze::os

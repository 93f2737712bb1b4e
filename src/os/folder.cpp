#include "os/folder.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace adze::os {

Result<Folder> Folder::open(const Path& path) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd) return system_error(path.native());
  return Folder(std::move(fd));
}

Result<Fd> Folder::open_beneath(const std::string& relative, int flags, unsigned mode) const {
  const open_how how{.flags = static_cast<unsigned>(flags | O_CLOEXEC),
                     .mode = mode,
                     .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  const char* path = relative.empty() ? "." : relative.c_str();
  const auto open_it = [&] { return Fd(static_cast<int>(::syscall(SYS_openat2, fd(), path, &how, sizeof how))); };
  Fd opened = open_it();
  // Such a fault often passes, and a folder that was not listed would hide its changes from undo.
  if (!opened && errno == EIO) opened = open_it();
  if (opened) return opened;
  if (errno == ELOOP || errno == EXDEV) {
    return fail(Code::outside_workspace, "{} turned into a link while it was being opened.", path);
  }
  if (errno == ENOSYS) return fail(Code::unavailable, "adze needs openat2, which came with Linux 5.6.");
  return system_error(path);
}

Result<Folder> Folder::open_folder(const std::string& relative) const {
  Fd fd = TRY(open_beneath(relative, O_RDONLY | O_DIRECTORY));
  return Folder(std::move(fd));
}

Result<Fd> Folder::open_to_read(const std::string& relative) const {
  return open_beneath(relative, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

}  // namespace adze::os

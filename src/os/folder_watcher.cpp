#include "os/folder_watcher.hpp"

#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "os/files.hpp"

namespace adze::os {
namespace {

bool reports_each_change(int folder) {
  constexpr std::uint32_t zfs = 0x2fc12fc1;
  constexpr std::uint32_t bcachefs = 0xca451a4e;
  constexpr auto local =
      std::to_array<std::uint32_t>({EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, TMPFS_MAGIC,
                                    OVERLAYFS_SUPER_MAGIC, zfs, bcachefs});
  struct statfs system{};
  return ::fstatfs(folder, &system) == 0 && std::ranges::count(local, static_cast<std::uint32_t>(system.f_type)) > 0;
}

}  // namespace

Result<FolderWatcher> FolderWatcher::make() {
  Fd fd(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (!fd) return system_error("Cannot watch folders");
  return FolderWatcher(std::move(fd));
}

std::size_t FolderWatcher::fair_share() {
  const std::string text = read_file("/proc/sys/fs/inotify/max_user_watches", 64).value_or("");
  return static_cast<std::size_t>(parse_integer(trim(text)).value_or(8192)) / 2;
}

int FolderWatcher::watch(int folder, bool names_only) const {
  if (!reports_each_change(folder)) return -1;
  const std::uint32_t names = IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_EXCL_UNLINK;
  // By its descriptor, so that no link can be swapped into the path.
  return ::inotify_add_watch(fd_.get(), fmt::format("/proc/self/fd/{}", folder).c_str(),
                             names_only ? names : names | IN_ATTRIB | IN_MODIFY | IN_CLOSE_WRITE);
}

void FolderWatcher::forget(int watch) const { ::inotify_rm_watch(fd_.get(), watch); }

auto FolderWatcher::take() const -> std::optional<std::vector<Notice>> {
  // A program that writes without pause must not keep this loop going.
  constexpr std::size_t most_notices = 100'000;
  std::vector<Notice> notices;
  bool lost = false;
  alignas(inotify_event) std::array<char, 65536> records;
  while (notices.size() < most_notices) {
    const ssize_t size = ::read(fd_.get(), records.data(), records.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return lost || errno != EAGAIN ? std::nullopt : std::optional(std::move(notices));
    for (ssize_t offset = 0; offset < size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(records.data() + offset);
      offset += sizeof *event + event->len;
      lost = lost || (event->mask & IN_Q_OVERFLOW) != 0;
      notices.push_back({event->wd, event->len > 0 ? event->name : "",
                         (event->mask & (IN_MODIFY | IN_CLOSE_WRITE)) != 0, (event->mask & IN_IGNORED) != 0});
    }
  }
  return std::nullopt;
}

}  // namespace adze::os

#include "os/namespaces.hpp"
#include "os/portable.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace adze::os {
namespace {

using Numbers = std::array<long, 4>;

// A process with threads cannot change its user namespace, so a child does the work. It shares this process's table of
// descriptors, so what it opens stays open here. It is a copy of one thread, and may only make system calls, which go
// through `syscall` to keep a sanitizer's own records out of it.
template <class Work>
Result<Numbers> in_child(long flags, const Work& work) {
  const Pipe answer = TRY(make_pipe());
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const long child = ::syscall(SYS_clone, flags | CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
  if (child == 0) {
    const Numbers numbers = work();
    ::syscall(SYS_write, answer.write.get(), &numbers, sizeof numbers);
    ::syscall(SYS_exit, 0);
  }
  const int error = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) return system_error("Cannot make a namespace", error);
  uninterrupted([&] { return ::waitpid(static_cast<pid_t>(child), nullptr, 0); });
  set_nonblocking(answer.read.get());
  Numbers numbers{};
  if (::read(answer.read.get(), &numbers, sizeof numbers) != sizeof numbers)
    return fail(Code::failed, "A helper process was killed.");
  return numbers;
}

long open_plainly(const char* path, int flags) { return ::syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC); }

bool write_plainly(const char* path, std::string_view text) {
  const long file = open_plainly(path, O_WRONLY);
  const bool written = file >= 0 && ::syscall(SYS_write, file, text.data(), text.size()) > 0;
  if (file >= 0) ::syscall(SYS_close, file);
  return written;
}

bool raise_loopback() {
  ifreq request{};
  request.ifr_name[0] = 'l';
  request.ifr_name[1] = 'o';
  request.ifr_flags = IFF_UP;
  const long socket = ::syscall(SYS_socket, AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const bool raised = socket >= 0 && ::syscall(SYS_ioctl, socket, SIOCSIFFLAGS, &request) == 0;
  if (socket >= 0) ::syscall(SYS_close, socket);
  return raised;
}

}  // namespace

Result<Namespaces> Namespaces::make(const std::vector<Overlay>& overlays) {
  const std::string users = fmt::format("{0} {0} 1", ::geteuid());
  const std::string groups = fmt::format("{0} {0} 1", ::getegid());
  std::vector<std::string> options;
  for (const auto& [place, upper, work] : overlays) {
    // These characters part the options, and nothing that is mounted may be other than what was meant.
    const bool plain = (place.native() + upper.native()).find_first_of(",:\\") == std::string::npos;
    options.push_back(plain ? fmt::format("userxattr,lowerdir={},upperdir={},workdir={}", place.native(),
                                          upper.native(), work.native())
                            : "");
  }
  const auto [user, mounts, network, mounted] =
      TRY(in_child(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET, [&]() -> Numbers {
        if (!write_plainly("/proc/self/setgroups", "deny") || !write_plainly("/proc/self/uid_map", users) ||
            !write_plainly("/proc/self/gid_map", groups) || !raise_loopback())
          return {-1, -1, -1, errno};
        long bits = 0;
        for (std::size_t i = 0; i < options.size(); ++i) {
          if (!options[i].empty() && ::syscall(SYS_mount, "overlay", overlays[i].place.c_str(), "overlay",
                                               MS_NOSUID | MS_NODEV, options[i].c_str()) == 0)
            bits |= 1L << i;
        }
        return {open_plainly("/proc/self/ns/user", O_RDONLY), open_plainly("/proc/self/ns/mnt", O_RDONLY),
                open_plainly("/proc/self/ns/net", O_RDONLY), bits};
      }));
  Namespaces made;
  made.user_ = Fd(static_cast<int>(user));
  made.mounts_ = Fd(static_cast<int>(mounts));
  made.network_ = Fd(static_cast<int>(network));
  if (!made.user_ || !made.mounts_ || !made.network_)
    return system_error("Cannot set a namespace up", static_cast<int>(mounted));
  for (std::size_t i = 0; i < overlays.size(); ++i) {
    if ((mounted >> i & 1) != 0) made.overlaid_.push_back(overlays[i].place);
  }
  return made;
}

std::vector<std::string> Namespaces::entrance(const Path& nsenter, bool private_network) const {
  const auto option = [](std::string_view kind, const Fd& fd) {
    return fmt::format("--{}=/proc/{}/fd/{}", kind, ::getpid(), fd.get());
  };
  std::vector<std::string> words = {nsenter, "--preserve-credentials", option("user", user_), option("mount", mounts_)};
  if (private_network) words.push_back(option("net", network_));
  return words;
}

Result<Fd> Namespaces::socket() const {
  const Numbers made = TRY(in_child(0, [&]() -> Numbers {
    const bool inside = ::syscall(SYS_setns, user_.get(), CLONE_NEWUSER) == 0 &&
                        ::syscall(SYS_setns, network_.get(), CLONE_NEWNET) == 0;
    return {inside ? ::syscall(SYS_socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1, errno};
  }));
  if (made[0] < 0) return system_error("Cannot enter the sandbox's network", static_cast<int>(made[1]));
  return Fd(static_cast<int>(made[0]));
}

}  // namespace adze::os

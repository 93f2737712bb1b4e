// adze's side of the keeper.
#include "os/keeper.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include "base/mutex.hpp"
#include "os/portable.hpp"

namespace adze::os {
namespace {

struct KeeperLink {
  Mutex mutex;
  Fd socket GUARDED_BY(mutex);
  pid_t pid GUARDED_BY(mutex) = 0;
};

KeeperLink& keeper_link() {
  static KeeperLink link;
  return link;
}

}  // namespace

Result<> start_keeper() {
  KeeperLink& link = keeper_link();
  const Lock lock(link.mutex);
  if (link.pid != 0) return {};
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return system_error("Cannot make a socket");
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  const pid_t pid = ::fork();
  if (pid < 0) return system_error("Cannot start the process keeper");
  if (pid == 0) keeper::serve(theirs.get());
  link.socket = std::move(ours);
  link.pid = pid;
  return {};
}

void stop_keeper() {
  KeeperLink& link = keeper_link();
  const Lock lock(link.mutex);
  if (!link.socket) return;
  link.socket.close();
  uninterrupted([pid = link.pid] { return ::waitpid(pid, nullptr, 0); });
}

Result<> keeper::send(Request request, std::string_view strings, std::span<const int> descriptors) {
  if (descriptors.size() > max_descriptors) return fail(Code::failed, "Too many descriptors for one child.");
  TRY(start_keeper());
  request.size = static_cast<std::uint32_t>(strings.size());

  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_descriptors * sizeof(int))> control{};
  iovec body{&request, sizeof request};
  msghdr message{};
  message.msg_iov = &body;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());

  KeeperLink& link = keeper_link();
  const Lock lock(link.mutex);
  if (uninterrupted([&, socket = link.socket.get()] { return ::sendmsg(socket, &message, MSG_NOSIGNAL); }) < 0) {
    return system_error("The process keeper is gone; start adze again");
  }
  return write_all(link.socket.get(), strings);
}

}  // namespace adze::os

// The keeper's own side: everything here runs in the forked process.
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sys/syscall.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/keeper.hpp"
#include "os/wait.hpp"

namespace adze::os::keeper {
namespace {

constexpr Millis grace(1000);
// The numbers below are kept taken, so that no received descriptor is one that a child's must be moved to.
constexpr int socket_number = max_descriptors;

// Gives the process id, or minus errno.
int spawn_child(const Request& request, std::string& strings, std::span<const Fd> descriptors) {
  std::vector<char*> words;
  for (std::size_t at = 0; at < strings.size(); at = strings.find('\0', at) + 1) words.push_back(&strings[at]);
  words.insert(words.begin() + 1 + request.argument_count, nullptr);
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addfchdir_np(&actions, descriptors[1].get());
  int next = 0;
  for (const Fd& fd : descriptors.subspan(2)) ::posix_spawn_file_actions_adddup2(&actions, fd.get(), next++);
  if (request.kind == Request::Kind::spawn_on_terminal) {
    // The first terminal that a session's leader opens becomes its controlling one.
    ::posix_spawn_file_actions_addopen(&actions, next, "/proc/self/fd/0", O_RDWR, 0);
    ::posix_spawn_file_actions_addclose(&actions, next);
  }

  posix_spawnattr_t attributes;
  sigset_t signals;
  ::posix_spawnattr_init(&attributes);
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, words[0], &actions, &attributes, &words[1], &words[2 + request.argument_count]);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? pid : -error;
}

void close_above(int last_kept) {
  if (::syscall(SYS_close_range, last_kept + 1, ~0U, 0) == 0) return;
  // That call came with Linux 5.9.
  for (const Path& entry : list_folder("/proc/self/fd")) {
    if (const auto fd = parse_integer(entry.filename().native()); fd > last_kept) ::close(static_cast<int>(*fd));
  }
}

// Each process, under its parent.
std::multimap<pid_t, pid_t> process_tree() {
  std::multimap<pid_t, pid_t> tree;
  for (const Path& entry : list_folder("/proc")) {
    const auto pid = parse_integer(entry.filename().native());
    const std::string status = pid ? read_file(entry / "stat", 4096).value_or("") : "";
    // "PID (NAME) STATE PARENT …", where the name may hold anything
    const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
    if (const auto parent = fields.size() > 2 ? parse_integer(fields[2]) : std::nullopt) tree.emplace(*parent, *pid);
  }
  return tree;
}

// Takes them out of the tree. The keeper's own include the orphans that it has adopted.
std::vector<pid_t> take_children(std::multimap<pid_t, pid_t>& tree, pid_t parent) {
  std::vector<pid_t> children;
  while (const auto node = tree.extract(parent)) children.push_back(node.mapped());
  return children;
}

// The process groups of a child and of all that it has started. An orphan is known by its session or by the mark.
std::set<pid_t> groups_of_family(pid_t session, const std::string& mark) {
  auto tree = process_tree();
  std::vector<pid_t> waiting = take_children(tree, ::getpid());
  std::erase_if(waiting, [&](pid_t pid) {
    return ::getsid(pid) != session &&
           !read_file(fmt::format("/proc/{}/environ", pid), std::size_t{8} << 20).value_or("").contains(mark + '\0');
  });
  std::set<pid_t> groups;
  while (!waiting.empty()) {
    const pid_t pid = waiting.back();
    waiting.pop_back();
    if (const pid_t group = ::getpgid(pid); group > 1) groups.insert(group);
    std::ranges::copy(take_children(tree, pid), std::back_inserter(waiting));
  }
  return groups;
}

class Keeper {
 public:
  explicit Keeper(Fd exits) : exits_(std::move(exits)) {}

  void run() {
    while (step()) {
    }
    end_descendants();
  }

 private:
  struct Kept {
    pid_t pid = 0;  // also its session and its group
    Fd control;
    std::string mark;  // a variable in its environment, which what it starts inherits
    bool running = true;
    std::set<pid_t> stopping;  // the groups that were told to stop, and are still there
    Deadline kill_at = never;
  };

  bool step() {
    std::vector<Watch> watches = {{.fd = socket_number}, {.fd = exits_.get()}};
    Deadline deadline = never;
    for (const Kept& child : children_) {
      watches.push_back({.fd = child.control.get()});
      deadline = std::min(deadline, child.kill_at);
    }
    for (const Fd& fd : drained_) watches.push_back({.fd = fd.get()});
    wait_for(watches, deadline, {});

    auto watch = watches.begin() + 2;
    for (Kept& child : children_) {
      if ((watch++)->ready) take_order(child);
      if (Clock::now() >= child.kill_at) {
        signal_family(child, SIGKILL);
        child.stopping.clear();
        child.kill_at = never;
      }
    }
    for (Fd& fd : drained_) {
      if ((watch++)->ready && read_some(fd.get(), discarded_).value_or(0) == 0) fd.close();
    }
    if (watches[1].ready) reap();
    std::erase_if(children_, [](const Kept& c) { return !c.control && !c.running && c.kill_at == never; });
    std::erase_if(drained_, [](const Fd& fd) { return !fd; });
    return !watches[0].ready || take_request();
  }

  bool take_request() {
    Request request;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(max_descriptors * sizeof(int))> control{};
    iovec body{&request, sizeof request};
    msghdr message{.msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    if (::recvmsg(socket_number, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof request) return false;

    std::vector<Fd> descriptors;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
      std::vector<int> numbers((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
      std::memcpy(numbers.data(), CMSG_DATA(rights), numbers.size() * sizeof(int));
      descriptors = std::vector<Fd>(numbers.begin(), numbers.end());
    }
    std::string strings(request.size, '\0');
    if (request.size > 0 && ::recv(socket_number, strings.data(), request.size, MSG_WAITALL) != request.size) {
      return false;
    }

    if ((message.msg_flags & MSG_CTRUNC) != 0) return true;  // out of descriptors: adze sees its socket close
    if (request.kind == Request::Kind::drain) {
      std::ranges::move(descriptors, std::back_inserter(drained_));
      return true;
    }
    // The name holds the keeper's id, so that an adze within a command adds its mark and replaces none.
    const std::string mark = fmt::format("ADZE_CHILD_{}={}", ::getpid(), ++spawned_);
    strings += mark + '\0';
    const int pid = spawn_child(request, strings, descriptors);
    ::send(descriptors[0].get(), &pid, sizeof pid, MSG_NOSIGNAL);
    if (pid > 0) children_.push_back({.pid = pid, .control = std::move(descriptors[0]), .mark = mark});
    return true;
  }

  // Once the leader is reaped and its group is empty, the number may be given to a stranger.
  static bool has_its_number(const Kept& child) { return child.running || ::kill(child.pid, 0) != 0; }

  static void signal_family(Kept& child, int signal) {
    const bool numbered = has_its_number(child);
    child.stopping.merge(groups_of_family(numbered ? child.pid : 0, child.mark));
    if (numbered) child.stopping.insert(child.pid);
    std::erase_if(child.stopping, [&](pid_t group) { return ::kill(-group, signal) != 0; });
  }

  static void take_order(Kept& child) {
    Order order;
    if (::recv(child.control.get(), &order, sizeof order, 0) != sizeof order) {
      child.control.close();
      if (!child.running || child.kill_at != never) return;
      order = {SIGTERM, grace.count()};
    }
    if (order.kill_after_ms >= 0) {
      signal_family(child, order.signal);
      if (!child.stopping.empty()) child.kill_at = std::min(child.kill_at, after(Millis(order.kill_after_ms)));
    } else if (has_its_number(child)) {
      ::kill(-child.pid, order.signal);
    }
  }

  // False when no child is left.
  bool reap() {
    signalfd_siginfo signal{};
    while (::read(exits_.get(), &signal, sizeof signal) > 0) {
    }
    int status = 0;
    pid_t pid = 0;
    while ((pid = ::waitpid(-1, &status, WNOHANG)) > 0) {
      for (Kept& child : children_) {
        if (child.pid != pid || !std::exchange(child.running, false)) continue;
        ::send(child.control.get(), &status, sizeof status, MSG_NOSIGNAL);
      }
    }
    for (Kept& child : children_) {
      std::erase_if(child.stopping, [](pid_t group) { return ::kill(-group, 0) != 0; });
      if (child.stopping.empty()) child.kill_at = never;
    }
    return pid == 0;
  }

  // The end of each generation hands the next one to the keeper, until none is left.
  void end_descendants() {
    const Deadline kill_at = after(grace);
    const Deadline give_up = kill_at + 3 * grace;  // on a process that is another user's, or stuck in the kernel
    std::set<pid_t> warned;
    while (reap() && Clock::now() < give_up) {
      const int signal = Clock::now() < kill_at ? SIGTERM : SIGKILL;
      auto tree = process_tree();
      for (const pid_t pid : take_children(tree, ::getpid())) {
        const pid_t group = ::getpgid(pid);
        if (group > 1 && (warned.insert(group).second || signal == SIGKILL)) ::kill(-group, signal);
      }
      wait_readable(exits_.get(), after(Millis(50)), {});
    }
  }

  Fd exits_;
  std::uint64_t spawned_ = 0;
  std::vector<Kept> children_;
  std::vector<Fd> drained_;
  std::vector<char> discarded_ = std::vector<char>(65536);
};

}  // namespace

void serve(int socket) {
  // Signals for adze's terminal or group, and `pkill adze`, must leave the keeper to clean up.
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::signal(SIGCHLD, SIG_DFL);
  ::setsid();
  ::prctl(PR_SET_NAME, "child-keeper");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_DUMPABLE, 0);  // keeps adze's keys out of /proc/$PPID/environ

  // Children inherit nothing by chance: what is open here is closed, and each new descriptor is close-on-exec.
  ::dup2(socket, socket_number);
  ::fcntl(socket_number, F_SETFD, FD_CLOEXEC);
  close_above(socket_number);
  for (int fd = 0; fd < socket_number; ++fd) ::close(fd);
  const int null = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int fd = 1; fd < socket_number; ++fd) ::dup3(null, fd, O_CLOEXEC);

  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  Keeper(Fd(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK))).run();
  ::_exit(0);
}

}  // namespace adze::os::keeper

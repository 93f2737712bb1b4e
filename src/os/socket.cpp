#include "os/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <poll.h>
#include <unistd.h>
#include <cstring>

#include "os/portable.hpp"
#include "os/wait.hpp"

namespace adze::os {
namespace {

constexpr int stream_socket = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

void switch_on(int socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket, level, option, &on, sizeof on);
}

// One direction of a relay.
struct Flow {
  int from = -1;
  int to = -1;
  std::string held;
  std::uint64_t allowed = UINT64_MAX;  // what comes beyond that is read and dropped
  bool ended = false;

  Watch watch() const { return ended ? Watch() : held.empty() ? Watch{from} : Watch{to, true}; }

  // False when a side has failed.
  bool advance() {
    if (held.empty()) {
      held.resize(std::size_t{64} << 10);
      const ssize_t count = ::recv(from, held.data(), held.size(), 0);
      held.resize(std::max<ssize_t>(count, 0));
      if (count < 0) return errno == EAGAIN || errno == EINTR;
      ended = count == 0;
      if (ended) return ::shutdown(to, SHUT_WR) == 0;
      held.resize(std::min<std::uint64_t>(held.size(), allowed));
      allowed -= held.size();
    }
    const ssize_t sent = ::send(to, held.data(), held.size(), MSG_NOSIGNAL);
    held.erase(0, std::max<ssize_t>(sent, 0));
    return sent >= 0 || errno == EAGAIN || errno == EINTR;
  }
};

}  // namespace

Result<Listener> listen_on_loopback(int port, Fd socket) {
  if (!socket) socket = Fd(::socket(AF_INET, stream_socket, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (port != 0) switch_on(socket.get(), SOL_SOCKET, SO_REUSEADDR);
  if (!socket || ::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0)
    return system_error(fmt::format("Cannot listen on 127.0.0.1:{}", port));
  return Listener{std::move(socket), ntohs(address.sin_port)};
}

Fd accept_from(int listener) {
  Fd socket(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (socket) switch_on(socket.get(), IPPROTO_TCP, TCP_NODELAY);
  return socket;
}

Result<Fd> connect_to(const IpAddress& address, int port, Deadline deadline, const Cancel& cancel, Fd socket) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::memcpy(&v4.sin_addr, &address.bytes[12], 4);
  std::memcpy(&v6.sin6_addr, address.bytes.data(), 16);
  const std::string what = fmt::format("Cannot connect to {}:{}", address.text(), port);
  if (!socket) socket = Fd(::socket(address.is_v4() ? AF_INET : AF_INET6, stream_socket, 0));
  if (!socket) return system_error(what);
  switch_on(socket.get(), IPPROTO_TCP, TCP_NODELAY);
  const int started = address.is_v4() ? ::connect(socket.get(), reinterpret_cast<sockaddr*>(&v4), sizeof v4)
                                      : ::connect(socket.get(), reinterpret_cast<sockaddr*>(&v6), sizeof v6);
  if (started != 0 && errno != EINPROGRESS) return system_error(what);
  Watch connected{socket.get(), true};
  if (wait_for({&connected, 1}, deadline, cancel) != Woke::ready) return system_error(what, ETIMEDOUT);
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return system_error(what, error);
  return socket;
}

Result<std::string> read_request_head(int socket, Deadline deadline, const Cancel& cancel) {
  constexpr std::size_t longest_head = std::size_t{64} << 10;
  std::string head;
  std::array<char, 8192> buffer{};
  while (!head.contains("\r\n\r\n") && !head.contains("\n\n")) {
    if (head.size() > longest_head) return fail(Code::too_large, "The head of the request is over 64 KiB.");
    if (wait_readable(socket, deadline, cancel) != Woke::ready) return fail(Code::timeout, "No request came.");
    const std::size_t count = TRY(read_some(socket, buffer));
    if (count == 0) return fail(Code::failed, "The request was cut short.");
    head.append(buffer.data(), count);
  }
  return head;
}

bool wait_for_hang_up(int socket, const Cancel& cancel) {
  const WakeSignal stop;
  const std::stop_callback wake(cancel, [&] { stop.wake(); });
  std::array<pollfd, 2> watched = {{{socket, POLLRDHUP, 0}, {stop.fd(), POLLIN, 0}}};
  return uninterrupted([&] { return ::poll(watched.data(), watched.size(), -1); }) > 0 && watched[0].revents != 0;
}

void relay(int client, int server, std::string first, std::uint64_t upload_limit, const Cancel& cancel) {
  std::array<Flow, 2> flows = {{{client, server, std::move(first), upload_limit}, {server, client}}};
  while (!flows[1].ended) {
    std::array watches = {flows[0].watch(), flows[1].watch()};
    if (wait_for(watches, never, cancel) != Woke::ready) return;
    if ((watches[0].ready && !flows[0].advance()) || (watches[1].ready && !flows[1].advance())) return;
  }
}

}  // namespace adze::os

#include "os/process.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.hpp"
#include "os/debug_log.hpp"
#include "os/keeper.hpp"
#include "os/portable.hpp"
#include "os/wait.hpp"

namespace adze::os {
namespace {

std::optional<int> receive_int(int socket) {
  int value = 0;
  if (uninterrupted([&] { return ::recv(socket, &value, sizeof value, 0); }) != sizeof value) return std::nullopt;
  return value;
}

void send_order(int socket, keeper::Order order) { ::send(socket, &order, sizeof order, MSG_NOSIGNAL | MSG_DONTWAIT); }

Result<std::string> spawn_strings(const Command& command) {
  if (command.arguments.empty()) return fail(Code::invalid_arguments, "The command is empty.");
  const Variables variables = child_environment(command.environment, command.session.get());
  std::vector<std::string> strings = command.arguments;
  std::string program = strings.front();
  if (!program.contains('/')) {
    const auto path = variables.find("PATH");
    const auto found = find_program(program, path == variables.end() ? std::nullopt : std::optional(path->second));
    if (!found) return fail(Code::not_found, "There is no program `{}` on PATH.", excerpt(program, 200));
    program = *found;
  }
  strings.insert(strings.begin(), program);
  for (const auto& [name, value] : variables) strings.push_back(fmt::format("{}={}", name, value));
  if (std::ranges::any_of(strings, [](const auto& text) { return text.contains('\0'); })) {
    return fail(Code::invalid_arguments, "A command, its arguments and its variables cannot hold a NUL character.");
  }
  return join(strings, std::string_view("\0", 1)) + '\0';
}

}  // namespace

Result<Child> Child::spawn(const Command& command, std::vector<int> descriptors, Terminal terminal) {
  const std::string strings = TRY(spawn_strings(command));
  Fd folder;
  if (command.folder_fd < 0) {
    folder = Fd(::open(command.folder.empty() ? "." : command.folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return system_error(command.folder.native());
  }
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return system_error("Cannot make a socket");
  Fd control(ends[0]);
  Fd theirs(ends[1]);

  const Fd null(::open("/dev/null", O_RDWR | O_CLOEXEC));
  descriptors.resize(std::max<std::size_t>(descriptors.size(), 3), -1);
  std::ranges::replace(descriptors, -1, null.get());
  descriptors.insert(descriptors.begin(), {theirs.get(), folder ? folder.get() : command.folder_fd});
  using Kind = keeper::Request::Kind;
  TRY(keeper::send({.kind = terminal == Terminal::none ? Kind::spawn : Kind::spawn_on_terminal,
                    .argument_count = static_cast<std::uint32_t>(command.arguments.size())},
                   strings, descriptors));
  theirs.close();

  const int pid = receive_int(control.get()).value_or(-EPIPE);
  if (is_debugging()) debug_log("child", {{"arguments", command.arguments}, {"folder", command.folder}, {"pid", pid}});
  if (pid == -E2BIG) {
    return fail(Code::too_large, "The command is too long for the system (128 KiB an argument). Put it in a file.");
  }
  if (pid < 0) return system_error(fmt::format("Cannot start `{}`", excerpt(command.arguments.front(), 200)), -pid);
  return Child(pid, std::move(control));
}

std::optional<int> Child::wait(Deadline deadline, const Cancel& cancel) {
  if (!exit_code_ && wait_readable(control_.get(), deadline, cancel) == Woke::ready) {
    const int status = receive_int(control_.get()).value_or(SIGKILL);
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_code_;
}

void Child::signal(int number) const { send_order(control_.get(), {.signal = number}); }

void Child::stop(Millis kill_after) const {
  send_order(control_.get(), {SIGTERM, static_cast<std::int32_t>(kill_after.count())});
}

void discard_rest(Fd pipe) {
  const int fd = pipe.get();
  // On failure the pipe just closes.
  if (pipe) (void)keeper::send({.kind = keeper::Request::Kind::drain}, "", {&fd, 1});
}

}  // namespace adze::os

// Children. Each is started by the keeper, in a session of its own, with only the descriptors that it was given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/cancel.hpp"
#include "os/environment.hpp"
#include "os/fd.hpp"

namespace adze::os {

struct Command {
  std::vector<std::string> arguments;                 // the first is the program: a path, or a name on the child's PATH
  Path folder;                                        // where it runs; adze's own when empty
  int folder_fd = -1;                                 // wins over `folder`
  Variables environment;                              // on top of child_environment()
  std::shared_ptr<const SessionEnvironment> session;  // null for a helper of adze's own
};

// Not thread-safe, but for `signal` and `stop`. A child that still runs is stopped when this is destroyed.
class Child {
 public:
  enum class Terminal : std::uint8_t { none, on_descriptor_0 };

  // `descriptors` become the child's 0, 1, 2 and so on; -1 stands for /dev/null. `not_found` for a missing program.
  static Result<Child> spawn(const Command& command, std::vector<int> descriptors, Terminal terminal = Terminal::none);

  int pid() const { return pid_; }
  // Becomes readable when the child ends.
  int exit_fd() const { return control_.get(); }
  // The exit code, or 128 plus the signal. Nothing when the deadline or the cancellation came first.
  std::optional<int> wait(Deadline deadline, const Cancel& cancel = {});

  // These reach the child's whole group, and return at once.
  void signal(int number) const;
  void stop(Millis kill_after = Millis(1000)) const;

 private:
  Child(int pid, Fd control) : pid_(pid), control_(std::move(control)) {}

  int pid_;
  Fd control_;
  std::optional<int> exit_code_;
};

// Has the keeper read this pipe to its end, so that whoever still writes to it neither blocks nor dies of SIGPIPE.
void discard_rest(Fd pipe);

}  // namespace adze::os

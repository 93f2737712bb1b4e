// Runs a command to its end and collects what it printed.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "os/process.hpp"
#include "os/wait.hpp"

namespace adze::os {

// A command that still runs, with our ends of its output.
struct Running {
  Child child;
  Fd out;
  Fd err;
};

struct RunOptions {
  std::string_view input;
  Millis timeout{120'000};
  std::size_t keep_bytes = std::size_t{2} << 20;    // of each end of each stream
  std::function<void(std::string_view)> on_output;  // both streams, as they arrive
  std::vector<int> more_descriptors;                // the child's 3, 4 and so on
  // Offered the command at its timeout. When it moves it away and gives true, the command is not stopped.
  std::function<bool(Running&)> take_over;
  const WakeSignal* offer_now = nullptr;  // makes that offer before the timeout
};

struct Finished {
  int exit_code = 0;
  std::string out;  // raw bytes; a line marks where any were dropped
  std::string err;
  std::uint64_t dropped_bytes = 0;
  bool timed_out = false;
  bool cancelled = false;
  bool taken_over = false;  // the output is that so far, and the exit code means nothing
};

// Returns when the command itself exits, whatever it left in the background. A timeout or a cancellation ends its whole
// group and keeps the output so far. Fails only when the command could not be started.
Result<Finished> run(const Command& command, const RunOptions& options, const Cancel& cancel);

}  // namespace adze::os

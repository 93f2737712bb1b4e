#include "os/run.hpp"

#include <fcntl.h>

#include <array>
#include <csignal>
#include <memory>

#include "base/bounded_output.hpp"
#include "os/wait.hpp"

namespace adze::os {
namespace {

// One output stream of a running command.
class Collected {
 public:
  Collected(Fd& pipe, const RunOptions& options) : pipe_(pipe), options_(options), kept_(options.keep_bytes) {}

  int fd() const { return pipe_.get(); }

  std::size_t read_once() {
    std::array<char, 32768> buffer;
    const std::size_t count = read_some(fd(), buffer).value_or(0);
    const std::string_view bytes(buffer.data(), count);
    kept_.append(bytes);
    if (count == 0) pipe_.close();
    if (count > 0 && options_.on_output) options_.on_output(bytes);
    return count;
  }

  // What the command left in the pipe fits the pipe. Anything beyond comes from a background process.
  std::string finish(std::uint64_t& dropped) {
    for (long left = pipe_ ? ::fcntl(fd(), F_GETPIPE_SZ) : 0; pipe_ && left > 0;) {
      if (wait_readable(fd(), Clock::now(), {}) != Woke::ready) break;
      left -= static_cast<long>(read_once());
    }
    if (pipe_) discard_rest(std::move(pipe_));
    dropped += kept_.dropped();
    return std::move(kept_).take();
  }

 private:
  Fd& pipe_;
  const RunOptions& options_;
  BoundedOutput kept_;
};

}  // namespace

Result<Finished> run(const Command& command, const RunOptions& options, const Cancel& cancel) {
  if (cancel.stop_requested()) return cancelled();
  std::string_view input = options.input;
  Pipe in = input.empty() ? Pipe() : TRY(make_pipe());
  Pipe out_pipe = TRY(make_pipe());
  Pipe err_pipe = TRY(make_pipe());
  std::vector<int> descriptors = options.more_descriptors;
  descriptors.insert(descriptors.begin(), {in.read.get(), out_pipe.write.get(), err_pipe.write.get()});
  Running running{TRY(Child::spawn(command, descriptors)), std::move(out_pipe.read), std::move(err_pipe.read)};
  Child& child = running.child;
  out_pipe.write.close();
  err_pipe.write.close();
  // `in.read` stays open, so that a command that ignores its input raises no SIGPIPE here.
  if (in.write) set_nonblocking(in.write.get());

  Collected out(running.out, options);
  Collected err(running.err, options);
  Finished finished;
  Deadline deadline = after(options.timeout);
  for (;;) {
    const int offer =
        options.offer_now != nullptr && !finished.cancelled && !finished.timed_out ? options.offer_now->fd() : -1;
    std::array<Watch, 5> watches = {{{child.exit_fd()}, {out.fd()}, {err.fd()}, {in.write.get(), true}, {offer}}};
    const Woke woke = wait_for(watches, deadline, finished.cancelled ? Cancel() : cancel);
    if (watches[0].ready) break;
    if (watches[1].ready) out.read_once();
    if (watches[2].ready) err.read_once();
    if (watches[3].ready) {
      input.remove_prefix(write_some(in.write.get(), input).value_or(input.size()));
      if (input.empty()) in.write.close();
    }
    if (watches[4].ready) {
      options.offer_now->clear();
      finished.taken_over = options.take_over(running);
      if (finished.taken_over) break;
    }
    if (woke == Woke::cancelled) {
      // An interrupt must feel instant: the keeper sees the stop through if the command takes longer.
      child.stop();
      finished.cancelled = true;
      deadline = after(Millis(40));
    } else if (Clock::now() >= deadline) {
      if (finished.cancelled || finished.timed_out) break;
      finished.taken_over = options.take_over && options.take_over(running);
      if (finished.taken_over) break;
      child.stop();
      finished.timed_out = true;
      deadline = after(Millis(2000));
    }
  }
  if (!finished.taken_over) finished.exit_code = child.wait(Clock::now()).value_or(128 + SIGTERM);
  finished.out = out.finish(finished.dropped_bytes);
  finished.err = err.finish(finished.dropped_bytes);
  return finished;
}

}  // namespace adze::os

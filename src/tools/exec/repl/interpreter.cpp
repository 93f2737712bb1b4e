#include "tools/exec/repl/interpreter.hpp"

#include <array>

#include "base/text.hpp"

namespace adze {
namespace {

constexpr std::size_t kept_cell_bytes = std::size_t{2} << 20;
constexpr Millis start_timeout(60'000);
// How long interrupted code has to give way. A person who cancels is waiting.
constexpr Millis grace_after_timeout(2000);
constexpr Millis grace_after_cancel(500);

}  // namespace

Interpreter::Interpreter(os::Child child, os::Fd output, os::Fd requests, os::Fd replies, os::Fd interrupts)
    : requests_(std::move(requests)),
      replies_(std::move(replies)),
      interrupts_(std::move(interrupts)),
      child_(std::move(child), std::move(output), kept_cell_bytes) {
  os::set_nonblocking(requests_.get());
  os::set_nonblocking(interrupts_.get());
}

Result<std::unique_ptr<Interpreter>> Interpreter::start(const os::Command& command, const Cancel& cancel) {
  os::Pipe output = TRY(os::make_pipe());
  os::Pipe requests = TRY(os::make_pipe());
  os::Pipe replies = TRY(os::make_pipe());
  os::Pipe interrupts = TRY(os::make_pipe());
  const int out = output.write.get();
  os::Child child =
      TRY(os::Child::spawn(command, {-1, out, out, requests.read.get(), replies.write.get(), interrupts.read.get()}));
  std::unique_ptr<Interpreter> interpreter(new Interpreter(std::move(child), std::move(output.read),
                                                           std::move(requests.write), std::move(replies.read),
                                                           std::move(interrupts.write)));
  if (interpreter->next_reply(after(start_timeout), cancel)) return interpreter;
  if (cancel.stop_requested()) return cancelled();
  const auto [text, dropped, exit_code] = interpreter->child_.take();
  return fail(Code::unavailable, "The runtime did not start ({}).\n{}",
              exit_code ? fmt::format("exit code {}", *exit_code) : "it gave no answer", tail_of(text, 2000));
}

Result<Json> Interpreter::next_reply(Deadline deadline, const Cancel& cancel) {
  std::optional<Json> reply;
  const auto on_line = [&](std::string_view line) -> Result<> {
    reply = TRY(parse_json(line));
    return {};
  };
  std::array<char, 32768> buffer;
  while (!reply) {
    std::array<os::Watch, 2> watches = {{{replies_.get()}, {child_.exit_fd()}}};
    if (os::wait_for(watches, deadline, cancel) == os::Woke::cancelled) return cancelled();
    if (watches[0].ready) {
      const std::size_t count = os::read_some(replies_.get(), buffer).value_or(0);
      if (count == 0) replies_.close();
      if (!lines_.feed({buffer.data(), count}, on_line)) return fail(Code::failed, "The reply is garbled.");
    } else if (watches[1].ready) {
      return fail(Code::failed, "The runtime has ended.");
    }
    if (!reply && Clock::now() >= deadline) return fail(Code::timeout, "No reply came.");
  }
  return std::move(*reply);
}

CellOutcome Interpreter::run(std::string_view code, Millis timeout, os::LiveChild::Listener on_output,
                             const Cancel& cancel) {
  const Deadline deadline = after(timeout);
  const auto listening = child_.listen(std::move(on_output));
  const std::string request = dump({{"cell", ++cells_}, {"code", code}, {"timeout_ms", timeout.count()}}) + '\n';
  const bool sent = os::write_until(requests_.get(), request, deadline, cancel) == request.size();

  CellOutcome outcome;
  Result<Json> reply = next_reply(deadline, cancel);
  if (!reply && reply.error().code != Code::failed) {
    outcome.cancelled = reply.error().code == Code::cancelled;
    outcome.timed_out = !outcome.cancelled;
    if (sent && os::write_some(interrupts_.get(), fmt::format("{}\n", cells_))) {
      reply = next_reply(after(outcome.cancelled ? grace_after_cancel : grace_after_timeout), {});
    }
  }
  outcome.output = child_.take();
  outcome.fatal = !reply;
  if (!reply) return outcome;
  outcome.value = text_at(*reply, "value");
  outcome.error = text_at(*reply, "error");
  outcome.timed_out = outcome.timed_out || flag_at(*reply, "timed_out");
  for (const Json& png : list_at(*reply, "images")) outcome.images.push_back({"image/png", text_of(png)});
  return outcome;
}

}  // namespace adze

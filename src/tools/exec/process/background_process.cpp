#include "tools/exec/process/background_process.hpp"

#include "os/pty.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

constexpr std::size_t kept_process_bytes = std::size_t{256} << 10;
constexpr std::size_t exit_notice_bytes = 1000;
// A line that has matched may never end, as a prompt does not.
constexpr Millis line_timeout(250);
constexpr Millis input_timeout(5000);

// Our ends, and the child's.
struct Streams {
  os::Fd input;
  os::Fd output;
  os::Fd child_input;
  os::Fd child_output;  // closed where `child_input` is a terminal, which serves both ways
};

Result<Streams> open_streams(bool pty) {
  if (pty) {
    os::Pty terminal = TRY(os::open_pty(120, 40));
    return Streams{std::move(terminal.input), std::move(terminal.output), std::move(terminal.child)};
  }
  os::Pipe in = TRY(os::make_pipe());
  os::Pipe out = TRY(os::make_pipe());
  return Streams{std::move(in.write), std::move(out.read), std::move(in.read), std::move(out.write)};
}

}  // namespace

BackgroundProcess::BackgroundProcess(std::string id, const Launch& launch, const ProcessOptions& options, Notify notify)
    : id_(std::move(id)),
      command_(excerpt(launch.shown, 200)),
      confinement_(launch.confinement),
      unverified_(launch.effects.unverified),
      on_terminal_(options.pty),
      notify_(std::move(notify)),
      notify_on_exit_(options.notify_on_exit) {
  if (!options.notify_on_match.empty()) finder_.emplace(options.notify_on_match);
}

Result<std::shared_ptr<BackgroundProcess>> BackgroundProcess::start(std::string id, const Launch& launch,
                                                                    const ProcessOptions& options, Notify notify,
                                                                    const Cancel& cancel) {
  os::Command command = TRY(launch.command(cancel));
  // Into a pipe, Python would hold a server's ready line back until its buffer is full.
  command.environment.emplace("PYTHONUNBUFFERED", "1");
  Streams streams = TRY(open_streams(options.pty));
  const int in = streams.child_input.get();
  const int out = options.pty ? in : streams.child_output.get();
  using Terminal = os::Child::Terminal;
  os::Child child =
      TRY(os::Child::spawn(command, {in, out, out}, options.pty ? Terminal::on_descriptor_0 : Terminal::none));

  std::shared_ptr<BackgroundProcess> process(new BackgroundProcess(std::move(id), launch, options, std::move(notify)));
  os::set_nonblocking(streams.input.get());
  {
    const Lock lock(process->input_mutex_);
    process->input_ = std::move(streams.input);
  }
  process->child_.emplace(std::move(child), std::move(streams.output), kept_process_bytes,
                          static_cast<Observer*>(process.get()));
  return process;
}

std::shared_ptr<BackgroundProcess> BackgroundProcess::adopt(std::string id, const Launch& launch, os::Running running,
                                                            Notify notify) {
  std::shared_ptr<BackgroundProcess> process(
      new BackgroundProcess(std::move(id), launch, {.notify_on_exit = true}, std::move(notify)));
  process->child_.emplace(std::move(running.child), std::move(running.out), kept_process_bytes,
                          static_cast<Observer*>(process.get()), std::move(running.err));
  return process;
}

Result<> BackgroundProcess::write(std::string_view input, bool then_end, const Cancel& cancel) {
  const Lock lock(input_mutex_);
  if (const auto code = child_->exit_code()) {
    return fail(Code::failed, "Process {} has exited with code {}. Poll it for its last output.", id_, *code);
  }
  if (!input_)
    return fail(Code::failed, "The input of process {} is closed: it got `eof`, or `shell` started it.", id_);
  std::string bytes(input);
  if (!bytes.empty()) inside_line_ = !bytes.ends_with('\n') && !bytes.ends_with('\r');
  // Inside a line, the first one only hands that line over.
  if (then_end && on_terminal_) bytes.append(std::exchange(inside_line_, false) ? 2 : 1, os::pty_end_of_input);

  const Deadline deadline = after(input_timeout);
  const std::size_t written = os::write_until(input_.get(), bytes, deadline, cancel);
  if (written < bytes.size()) {
    if (cancel.stop_requested()) return cancelled();
    return fail(Clock::now() >= deadline ? Code::timeout : Code::failed,
                "Process {} is not reading its input. It was sent the first {} of {} bytes.", id_, written,
                bytes.size());
  }
  if (then_end && !on_terminal_) input_.close();
  return {};
}

void BackgroundProcess::on_output(std::string_view bytes) {
  last_output_ = std::string(tail_of(last_output_.append(bytes), exit_notice_bytes));
  if (!finder_) return;
  finder_->feed(bytes);
  if (finder_->complete()) {
    report_match();
  } else if (finder_->found() && report_match_at_ == never) {
    report_match_at_ = after(line_timeout);
  }
}

void BackgroundProcess::report_match() {
  if (!finder_ || !finder_->found()) return;
  notify_(fmt::format("Process {} printed what you were waiting for:\n{}", id_, to_utf8(finder_->line())));
  finder_.reset();
  report_match_at_ = never;
}

void BackgroundProcess::on_exit(int code) {
  report_match();
  if (!notify_on_exit_) return;
  std::string notice = fmt::format("Process {} (`{}`) exited with code {}.", id_, command_, code);
  if (!trim(last_output_).empty()) notice += "\nThe end of its output:\n" + to_utf8(std::string(trim(last_output_)));
  notify_(std::move(notice));
}

}  // namespace adze

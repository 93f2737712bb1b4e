// One process of the `process` tool: its input, its output, and the notices that it sends. Thread-safe.
#pragma once

#include "base/mutex.hpp"
#include "os/live_child.hpp"
#include "os/run.hpp"
#include "tools/exec/launcher.hpp"
#include "tools/exec/process/line_finder.hpp"

namespace adze {

struct ProcessOptions {
  bool pty = false;
  bool notify_on_exit = false;
  std::string notify_on_match;  // empty for none
};

class BackgroundProcess final : private os::LiveChild::Observer {
 public:
  // Gets each notice, on the thread that reads the output.
  using Notify = std::function<void(std::string notice)>;

  static Result<std::shared_ptr<BackgroundProcess>> start(std::string id, const Launch& launch,
                                                          const ProcessOptions& options, Notify notify,
                                                          const Cancel& cancel);
  // For a command that was started in the foreground. It has no input, and tells of its exit.
  static std::shared_ptr<BackgroundProcess> adopt(std::string id, const Launch& launch, os::Running running,
                                                  Notify notify);

  const std::string& id() const { return id_; }
  // One line.
  const std::string& command() const { return command_; }
  bool sandboxed() const { return static_cast<bool>(confinement_); }
  const Confinement& confinement() const { return confinement_; }
  // Whether its output may come from the web.
  bool unverified() const { return unverified_; }
  os::LiveChild& child() { return *child_; }

  // `timeout` when the process stops reading; the error says how much it got.
  Result<> write(std::string_view input, bool then_end, const Cancel& cancel);
  // Gives what was wanted before.
  bool notify_on_exit(bool wanted) { return notify_on_exit_.exchange(wanted); }
  // Without a notice of the exit.
  void stop() {
    notify_on_exit_ = false;
    child_->stop();
  }

 private:
  BackgroundProcess(std::string id, const Launch& launch, const ProcessOptions& options, Notify notify);

  void on_output(std::string_view bytes) override;
  Deadline alarm() const override { return report_match_at_; }
  void on_alarm() override { report_match(); }
  void on_exit(int code) override;
  void report_match();

  const std::string id_;
  const std::string command_;
  const Confinement confinement_;
  const bool unverified_;
  const bool on_terminal_;
  const Notify notify_;
  std::atomic<bool> notify_on_exit_;

  // For the observer's functions alone.
  std::optional<LineFinder> finder_;
  Deadline report_match_at_ = never;
  std::string last_output_;

  Mutex input_mutex_;
  os::Fd input_ GUARDED_BY(input_mutex_);
  bool inside_line_ GUARDED_BY(input_mutex_) = false;

  std::optional<os::LiveChild> child_;  // last, as its thread uses the rest
};

}  // namespace adze

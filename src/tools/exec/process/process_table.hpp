// The processes of a session. Each belongs to the agent that started it, and no other sees it. Thread-safe.
#pragma once

#include "base/mutex.hpp"
#include "tools/exec/process/background_process.hpp"

namespace adze {

class ProcessTable {
 public:
  using Processes = std::vector<std::shared_ptr<BackgroundProcess>>;

  static constexpr std::size_t most_running = 32;
  // Beyond these, the oldest that have ended are forgotten.
  static constexpr std::size_t most_ended = 32;

  // Takes out of a notice what the model may not read. It is called from any thread.
  using Censor = std::function<void(std::string& notice)>;

  explicit ProcessTable(Censor censor) : censor_(std::move(censor)) {}

  Result<std::shared_ptr<BackgroundProcess>> start(const Launch& launch, const ProcessOptions& options,
                                                   const CallContext& caller);
  // `running` is left as it is when the table is full.
  Result<std::shared_ptr<BackgroundProcess>> adopt(const Launch& launch, os::Running& running,
                                                   const CallContext& caller);
  Result<std::shared_ptr<BackgroundProcess>> find(const std::string& agent, std::string_view id) const;
  // The oldest first.
  Processes of(const std::string& agent) const;
  // The id and the command of each that runs, of all agents.
  std::vector<std::pair<std::string, std::string>> running() const;
  // Whichever agent it belongs to. That one gets no notice of the exit.
  void stop(std::string_view id) const;
  // Stops and forgets that agent's processes.
  void dismiss(const std::string& agent);

  // For a command in the foreground. The signal wakes when the user wants it to become a process.
  std::shared_ptr<const os::WakeSignal> watch_command();
  // False when none runs.
  bool take_over_commands();

 private:
  struct Row {
    std::string agent;
    std::shared_ptr<BackgroundProcess> process;
  };

  using Make = std::function<Result<std::shared_ptr<BackgroundProcess>>(std::string id, BackgroundProcess::Notify)>;

  Result<std::shared_ptr<BackgroundProcess>> add(const Make& make, const CallContext& caller);
  Processes select(const std::function<bool(const Row&)>& wanted) const;
  void forget(const Processes& processes);

  const Censor censor_;
  Mutex starting_;  // held from the count to the new row, and guards `started_`
  int started_ GUARDED_BY(starting_) = 0;
  // Never held while a process is started or destroyed, so that a screen can list them at any time.
  mutable Mutex mutex_;
  std::vector<std::weak_ptr<const os::WakeSignal>> commands_ GUARDED_BY(mutex_);
  std::vector<Row> rows_ GUARDED_BY(mutex_);
};

}  // namespace adze

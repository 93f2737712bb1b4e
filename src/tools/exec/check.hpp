// The user's `--check`: a command that must pass before the main agent's answer counts. See docs/scripting.md.
#pragma once

#include "base/mutex.hpp"
#include "core/extension.hpp"
#include "tools/exec/launcher.hpp"
#include "workspace/change_watch.hpp"

namespace adze {

// Runs a command of the user's own as the model's would run, but without approval. The result has the end of its
// output.
Result<ToolResult> run_users_command(const Launcher& launcher, const std::string& command, double seconds,
                                     const CallContext& context, const std::function<void(std::string&)>& censor);

class Check final : public Extension {
 public:
  struct Options {
    std::string command;
    int rounds = 0;  // how many times a failure sends the model back to work
    double timeout_seconds = 0;
    std::function<void(std::string& output)> censor;
    WatchChild watch;
  };

  Check(Options options, const FolderSet& folders, std::shared_ptr<const Launcher> launcher, std::function<Mode()> mode)
      : options_(std::move(options)), folders_(folders), launcher_(std::move(launcher)), mode_(std::move(mode)) {}

  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override;
  Result<> before_run(const CallView& view) override;
  void after_call(const CallView& view, ToolResult& result) override;
  Result<Objection> before_stop(AgentContext& agent, const std::string& answer, const Cancel& cancel) override;

  // `passed`, `exit_code` and `runs`, of the latest turn. Ask it between turns.
  Json outcome() const;

 private:
  bool take_whether_files_changed(const Cancel& cancel);
  Result<ToolResult> run(AgentContext& agent, const ToolCall& call, const Cancel& cancel) const;

  const Options options_;
  const FolderSet& folders_;
  const std::shared_ptr<const Launcher> launcher_;
  const std::function<Mode()> mode_;

  // Of the main agent's turn:
  int runs_ = 0;
  int failures_ = 0;
  std::optional<std::int64_t> exit_code_;
  bool passed_ = false;

  Mutex mutex_;
  // The tools that it used since it last changed a file, other than those that could have done so.
  std::vector<std::string> looked_with_ GUARDED_BY(mutex_);
  // Since the turn began or the check last ran:
  bool tool_changed_files_ GUARDED_BY(mutex_) = false;
  std::optional<ChangeWatch> files_before_commands_ GUARDED_BY(mutex_);
};

}  // namespace adze

// The user's `--check`: a command that must pass before the main agent's answer counts. See docs/scripting.md.
#pragma once

#include "core/extension.hpp"
#include "core/gate.hpp"
#include "tools/exec/launcher.hpp"

namespace adze {

class Check final : public Extension {
 public:
  struct Options {
    std::string command;
    int rounds = 0;  // how many times a failure sends the model back to work
    double timeout_seconds = 0;
    std::function<void(std::string& output)> censor;
  };

  Check(Options options, const Workspace& workspace, std::shared_ptr<const Launcher> launcher, const Gate& gate)
      : options_(std::move(options)), workspace_(workspace), launcher_(std::move(launcher)), gate_(gate) {}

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
  const Workspace& workspace_;
  const std::shared_ptr<const Launcher> launcher_;
  const Gate& gate_;

  // Of the main agent's turn:
  int runs_ = 0;
  int failures_ = 0;
  std::optional<std::int64_t> exit_code_;
  bool passed_ = false;

  std::mutex mutex_;
  // Since the turn began or the check last ran. The mutex guards both.
  bool tool_changed_files_ = false;
  std::optional<std::size_t> files_before_commands_;
};

}  // namespace adze

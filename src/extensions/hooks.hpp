// The user's own commands at the seams of a turn. See docs/hooks.md.
#pragma once

#include "core/extension.hpp"
#include "workspace/workspace.hpp"

namespace re2 {
class RE2;
}

namespace adze {

class Hooks final : public Extension {
 public:
  // `tables` is the setting `hooks`; a wrong one gets `invalid_arguments`.
  static Result<std::shared_ptr<Hooks>> from(const Json& tables, const Workspace& workspace);
  explicit Hooks(const Workspace& workspace) : workspace_(workspace) {}

  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override;
  Result<std::optional<Json>> before_call(const CallView& view) override;
  void after_call(const CallView& view, ToolResult& result) override;
  Result<Objection> before_stop(AgentContext& agent, const std::string& answer, const Cancel& cancel) override;
  Result<> before_compaction(AgentContext& agent, bool automatic, const Cancel& cancel);

 private:
  struct Hook {
    std::string event;
    std::shared_ptr<const re2::RE2> matcher;
    std::string command;
    Millis timeout;
  };
  struct Verdicts {
    std::optional<std::string> objection;  // the stderr of those that exited with 2
    std::string output;                    // the stdout of those that exited with 0
  };
  using Notify = std::function<void(std::string)>;

  std::vector<const Hook*> hooks_for(std::string_view event, const Tool* tool = nullptr) const;
  Verdicts run(const std::vector<const Hook*>& hooks, Json input, const Notify& notify, const Cancel& cancel) const;
  Verdicts run_for_turn(std::string_view event, Json input, AgentContext& agent, const Cancel& cancel);
  Verdicts run_for_call(const std::vector<const Hook*>& hooks, Json input, const CallView& view) const;
  std::vector<std::string> note_files(const Effects& effects);

  const Workspace& workspace_;
  std::vector<Hook> hooks_;
  // Of the main agent, whose turns come one at a time:
  std::string session_id_;
  bool started_ = false;
  int refused_stops_ = 0;

  std::vector<std::string> recent_files_;  // the latest last
  mutable std::mutex mutex_;               // for that, and for `session_id_`, which workers read
};

}  // namespace adze

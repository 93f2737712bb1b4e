// Runs the user's hooks at the seams of one agent's turns. Its calls may come from any thread.
#pragma once

#include <list>

#include "extensions/hooks/hook.hpp"
#include "policy/rule_match.hpp"

namespace adze {

// What the hooks of all agents in a session share.
struct HookSetup {
  std::vector<Hook> hooks;
  std::shared_ptr<const os::SessionEnvironment> environment;
  std::function<Mode()> mode;
  std::function<RuleMatch(std::string_view tool, const Effects&)> match;
  Path project;  // of the main agent

  // These are set before the first turn.
  std::string session_id;
  Path transcript;
  bool cleared = false;  // the session follows a /clear
};

class Hooks final : public Extension {
 public:
  // Both must outlive this.
  Hooks(const HookSetup& setup, const FolderSet& folders, WatchChild watch)
      : setup_(setup), folders_(folders), watch_(std::move(watch)) {}
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  // Hooks that still run in the background get a moment to finish.
  ~Hooks() override;

  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override;
  Result<> before_request(AgentContext& agent, const Cancel& cancel) override;
  Result<std::optional<Json>> before_call(const CallView& view) override;
  void after_call(const CallView& view, ToolResult& result) override;
  Result<Objection> before_stop(AgentContext& agent, const std::string& answer, const Cancel& cancel) override;
  void after_turn(AgentContext& agent) override;

  Result<> before_compaction(AgentContext& agent, bool automatic, const Cancel& cancel);
  void on_wait(AgentContext& agent, Wait reason, const std::string& about);
  void end_session(AgentContext& agent);

 private:
  struct Speaker;
  struct Background {
    std::atomic<bool> done = false;
    std::jthread thread;
  };
  using Chosen = std::vector<const Hook*>;

  Chosen hooks_for(std::string_view event, std::optional<std::string_view> subject = {}) const;
  Chosen hooks_for(std::string_view event, const CallView& view) const;
  os::Command command_of(const Hook& hook) const;
  HookVerdict run(const Hook& hook, Json input, const Speaker& agent, const Cancel& cancel);
  HookVerdict run(const Chosen& hooks, const Json& input, AgentContext& agent, const Cancel& cancel);
  std::vector<Json> inputs_for(const Hook& hook, const CallView& view) const;
  void start_in_background(std::function<void(const Cancel&)> work);
  void notify_hooks(AgentContext& agent, std::string_view type, const std::string& message, Millis delay);
  std::vector<std::string> note_files(const Effects& effects);

  const HookSetup& setup_;
  const FolderSet& folders_;
  const WatchChild watch_;

  // For the thread of the agent's turn alone:
  bool started_ = false;
  bool compacted_ = false;
  int refused_stops_ = 0;
  std::stop_source idle_;

  Mutex mutex_;
  std::optional<std::string> stop_ GUARDED_BY(mutex_);        // why a hook wants this turn to end
  std::vector<std::string> recent_files_ GUARDED_BY(mutex_);  // the latest last
  std::list<Background> background_ GUARDED_BY(mutex_);
};

}  // namespace adze

// One conversation in an editor: the host that turns events into updates, and approvals into permission requests.
// Thread-safe.
#pragma once

#include "base/mutex.hpp"
#include "hosts/commands/command.hpp"
#include "rpc/peer.hpp"

namespace adze::acp {

struct Editor {
  rpc::Peer& peer;
  Console& console;
  std::atomic<bool> shows_notices = false;
};

class Session final : public Host {
 public:
  static Result<std::shared_ptr<Session>> open(Editor& editor, Options options, const Cancel& cancel);
  explicit Session(Editor& editor) : editor_(editor) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() override;

  const std::string& id() const { return id_; }
  Gate& gate() const { return *runtime_->gate; }

  // Fires when the session has been destroyed.
  Cancel gone() const { return gone_.get_token(); }

  // Shows the editor all that was said and done so far.
  Result<> replay();
  // The mode and the model, as an editor offers them. A change of the model holds from the next turn.
  Json options(const Cancel& cancel) const;
  Result<Json> set_option(const std::string& id, const std::string& value, const Cancel& cancel);

  // False while a turn runs. After true, `run_turn` must follow.
  bool claim_turn();
  // Gives the result of `session/prompt`.
  Result<Json> run_turn(const Json& blocks, const Limits& limits, const Cancel& cancel);
  void cancel();

  void on_event(const Event& event) override;
  bool attended() const override { return true; }
  Approval approve(const ApprovalRequest& request, const Cancel& cancel) override;
  Result<Answers> ask(const std::vector<Question>& questions, const Cancel& cancel) override;

 private:
  std::shared_ptr<Model> chosen_model() const;
  Result<Json> answer(const Json& blocks, const Limits& limits, const Cancel& cancel);
  void update(std::string_view kind, Json fields) const;
  void say(std::string_view kind, std::string_view text) const;
  void notify(std::string text);
  void show_call(const std::string& agent, const ToolCall& call) const;
  void show_progress(const std::string& id, std::string_view bytes);
  void show_result(const std::string& agent, const event::CallFinished& finished);
  void show_checklist() const;
  // The id of the chosen option; empty when none was chosen.
  Result<std::string> request_permission(const Json& call, const Json& options, const Cancel& cancel) const;

  struct Output {
    std::string tail;
    Deadline next_update;
  };

  Editor& editor_;
  std::string id_;
  Path root_;
  std::atomic<bool> reply_shown_ = false;

  mutable Mutex mutex_;
  std::shared_ptr<Model> next_model_ GUARDED_BY(mutex_);
  std::optional<std::stop_source> turn_ GUARDED_BY(mutex_);
  bool known_to_editor_ GUARDED_BY(mutex_) = false;
  std::vector<std::string> early_notices_ GUARDED_BY(mutex_);
  std::map<std::string, Output> outputs_ GUARDED_BY(mutex_);  // of running calls

  std::stop_source gone_;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace adze::acp

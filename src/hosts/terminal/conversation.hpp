// The session that the interface shows, and the slow things that are done with it.
#pragma once

#include <atomic>

#include "app/models.hpp"
#include "base/mutex.hpp"
#include "hosts/commands/command.hpp"
#include "hosts/terminal/bridge.hpp"
#include "hosts/terminal/screen/layout.hpp"

namespace adze::terminal {

class Conversation {
 public:
  // `images` go with the first prompt.
  Conversation(Invocation invocation, Limits limits, std::vector<Image> images, Bridge& bridge);

  // These are thread-safe, and quick.
  const Invocation& invocation() const { return invocation_; }
  // Null until the start has succeeded.
  std::shared_ptr<Runtime> runtime() const;
  Standing standing() const;
  std::vector<BackgroundJob> jobs() const;
  // The session's name, or else its folder's.
  std::string label() const;
  // Of a result, also where the model got only its start and its end.
  std::string whole_text(const event::CallFinished& call) const;
  void note_context(std::int64_t tokens) { context_used_ = tokens; }

  // These wait, and run one at a time, off the drawing thread. Where one fails, the session is as it was.
  Result<> start(const Cancel& cancel);
  // Leaves this session for another, in the same mode and with the same model.
  Result<> open(const SessionChoice& session, const Cancel& cancel);
  // What is empty stays as it is.
  Result<> change_model(const std::string& provider, const std::string& name, const std::string& effort,
                        const Cancel& cancel);
  const std::string& effort() const { return choice_.effort; }
  Result<> add_folder(const std::string& path);
  // Without a prompt, the model answers its inbox.
  Result<> turn(const std::optional<std::string>& typed, const Cancel& cancel);
  // Runs a command of the person's own, and lets the model know at its next step.
  Result<> run_command(const std::string& command, const Cancel& cancel) const;
  // Brings up to date what the status line and the title show.
  void look_around();
  // Prints the end of the conversation.
  void recap() const;

 private:
  class PlanWatcher;
  class BranchWatcher;
  ModelChoice choice_for(const Cancel& cancel) const;
  Result<> adopt(Options options, const Cancel& cancel);
  Result<> run_turn(const std::optional<std::string>& typed, const Cancel& cancel);

  Invocation invocation_;
  Limits limits_;
  std::vector<Image> images_;
  Bridge& bridge_;
  ModelChoice choice_;
  std::vector<std::string> added_folders_;  // by /add-dir; later sessions get them too
  std::shared_ptr<PlanWatcher> plans_;
  std::shared_ptr<BranchWatcher> branch_;
  std::atomic<std::int64_t> context_used_ = 0;
  std::jthread http_loader_;

  mutable Mutex mutex_;
  Usage earlier_usage_ GUARDED_BY(mutex_);  // of the session's earlier runs
  std::string place_ GUARDED_BY(mutex_);
  std::string label_ GUARDED_BY(mutex_);
  std::shared_ptr<Runtime> runtime_ GUARDED_BY(mutex_);
};

}  // namespace adze::terminal

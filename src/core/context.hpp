// What tools and extensions may use of the agent that calls them. Neither ever includes the agent itself.
#pragma once

#include "core/host.hpp"
#include "core/inbox.hpp"
#include "core/meter.hpp"
#include "core/model.hpp"
#include "core/profile.hpp"
#include "core/toolbox.hpp"
#include "core/transcript.hpp"

namespace adze {

enum class Wait : std::uint8_t { approval, answer };

// A changed history for the next request. It becomes the session's only if that request succeeds.
struct Trial {
  Messages messages;
  std::function<void()> keep;
};

// One agent's belongings. The main agent and each worker have their own.
struct AgentContext {
  std::string name;  // empty for the main agent
  Profile profile;
  Host& host;
  Toolbox& tools;
  std::unique_ptr<Transcript> transcript;
  std::shared_ptr<Model> model;  // null where only tools are called; only the agent's own thread replaces it
  std::shared_ptr<Meter> meter = std::make_shared<Meter>();
  std::shared_ptr<Inbox> inbox = std::make_shared<Inbox>();
  // Hears that the agent is about to wait for a person. It must not block, and may be empty.
  std::function<void(Wait reason, const std::string& about)> on_wait;
  std::optional<MustCall> must_call;  // for the next request alone
  bool has_fallback = false;          // another model can take over from one that is overloaded
  std::optional<Trial> trial;

  void emit(Event::Body body) const { host.on_event({name, std::move(body)}); }
  // Tells the person, not the model.
  void notify(std::string text) const { emit(event::Notice{std::move(text)}); }
};

// One call's view. It lives until the call has its result; work that goes on keeps the inbox alone.
class CallContext {
 public:
  CallContext(AgentContext& agent, const ToolCall& call, Mode mode, Cancel cancel)
      : agent_(agent), call_(call), mode_(agent.profile.mode_under(mode)), cancel_(std::move(cancel)) {}

  const std::string& call_id() const { return call_.id; }
  Host& host() const { return agent_.host; }
  const Profile& profile() const { return agent_.profile; }
  const std::string& agent_name() const { return agent_.name; }
  // As it was when the call was prepared.
  Mode mode() const { return mode_; }
  const Cancel& cancel() const { return cancel_; }

  Transcript& transcript() const { return *agent_.transcript; }
  const std::shared_ptr<Inbox>& inbox() const { return agent_.inbox; }
  // False where another program makes the calls, and no model would learn of work that goes on.
  bool in_conversation() const { return agent_.model != nullptr; }
  // In tokens; 0 where there is no model.
  std::int64_t context_window() const { return agent_.model ? agent_.model->window() : 0; }

  void progress(std::string_view text) const { agent_.emit(event::CallProgress{call_.id, std::string(text)}); }
  void notify(std::string text) const { agent_.notify(std::move(text)); }
  Result<Answers> ask(const std::vector<Question>& questions) const {
    if (agent_.on_wait && !questions.empty()) agent_.on_wait(Wait::answer, questions.front().text);
    return agent_.host.ask(questions, cancel_);
  }
  // Makes the gate put this call to a person, whatever the mode and the grants say.
  void insist_on_approval(std::string reason) { question_ = std::move(reason); }
  const std::string& question() const { return question_; }

  // Its schema appears in the next request. Gives the tool's own name.
  Result<std::string> load_tool(std::string_view name) {
    const auto tool = TRY(agent_.tools.find(name));
    loaded_.push_back(tool->spec());
    return tool->name;
  }
  const std::vector<ToolSpec>& loaded_tools() const { return loaded_; }

 private:
  AgentContext& agent_;
  const ToolCall& call_;
  Mode mode_;
  Cancel cancel_;
  std::vector<ToolSpec> loaded_;
  std::string question_;
};

}  // namespace adze

// The Extension interface: the seams around model and tool calls. An extension can refuse, and can never approve.
// Calls reach it from any thread, and one object may serve several agents.
#pragma once

#include "core/context.hpp"

namespace adze {

// A call on its way through the dispatcher.
struct CallView {
  const ToolCall& call;
  CallContext& context;
  const Tool* tool = nullptr;  // null when there is none of that name
  Json arguments;
  Effects effects;
  bool ran = false;
};

// One reply, and what came of its calls.
struct Step {
  std::string text;      // it becomes the turn's answer if the turn ends here
  bool cut_off = false;  // by the limit on output
  std::vector<ToolCall> calls;
  std::vector<std::shared_ptr<const ToolResult>> results;
  Millis elapsed{0};  // of the calls
};

// For an extension that runs a program of the user's: what that changes while the token lives is the turn's work.
using WatchChild = std::function<std::shared_ptr<void>(const std::string& title, const Cancel& cancel)>;

// Words that send the model back to work.
using Objection = std::optional<std::string>;

class Extension {
 public:
  virtual ~Extension() = default;

  // A turn starts, with a prompt or without. An error refuses it.
  virtual Result<> before_turn(AgentContext& /*agent*/, const Message* /*prompt*/, const Cancel& /*cancel*/) {
    return {};
  }
  // No call is open here, so the history may be rewritten. An error ends the turn.
  virtual Result<> before_request(AgentContext& /*agent*/, const Cancel& /*cancel*/) { return {}; }
  // The provider refused a request for good. True says that something was mended, and it is to be sent again.
  virtual Result<bool> recover(AgentContext& /*agent*/, const ModelError& /*error*/, const Cancel& /*cancel*/) {
    return false;
  }

  // Before the gate. An error refuses the call; new arguments are prepared and judged in place of the old.
  virtual Result<std::optional<Json>> before_call(const CallView& /*view*/) { return std::nullopt; }
  // After the gate. An error refuses the call.
  virtual Result<> before_run(const CallView& /*view*/) { return {}; }
  // For a call that is safe to repeat and failed in a way that may pass: how long to wait before try `tries` + 1.
  virtual std::optional<Millis> retry_delay(const CallView& /*view*/, int /*tries*/) { return std::nullopt; }
  // For each call, also one that never ran.
  virtual void after_call(const CallView& /*view*/, ToolResult& /*result*/) {}

  // A reply without calls counts as the answer unless this objects. An error fails the turn.
  virtual Result<Objection> after_step(AgentContext& /*agent*/, Step& /*step*/) { return std::nullopt; }
  // The model has answered. An error fails the turn.
  virtual Result<Objection> before_stop(AgentContext& /*agent*/, const std::string& /*answer*/,
                                        const Cancel& /*cancel*/) {
    return std::nullopt;
  }
  // However the turn ended.
  virtual void after_turn(AgentContext& /*agent*/) {}
};

using Extensions = std::vector<std::shared_ptr<Extension>>;

}  // namespace adze

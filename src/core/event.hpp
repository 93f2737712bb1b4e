// What a host is told while an agent works. Texts from a model, a file or a command may hold control characters.
#pragma once

#include <variant>

#include "base/cancel.hpp"
#include "core/message.hpp"

namespace adze {
namespace event {

struct RequestStarted {};
struct TextDelta {
  std::string text;
};
struct ReasoningDelta {
  std::string text;
};
// The deltas of this reply start again.
struct Retry {
  int attempt = 0;
  Millis delay{0};
  std::string reason;
  bool throttled = false;  // the provider asked for fewer requests
};
// Ends a reply.
struct UsageReport {
  Usage step;
  Usage total;  // of this agent and its workers
  std::int64_t context_used = 0;
  std::int64_t context_window = 0;
};
struct CallStarted {
  ToolCall call;
};
// The call has passed the gate.
struct CallRunning {
  std::string id;
  std::string subject;
};
// More output of a running call; raw bytes.
struct CallProgress {
  std::string id;
  std::string text;
};
struct CallFinished {
  ToolCall call;
  std::string subject;
  std::shared_ptr<const ToolResult> result;
  Millis elapsed{0};
};
// A message from the inbox has entered the conversation.
struct Delivered {
  Role role = Role::notice;
  std::string text;
};
struct Compaction {
  std::int64_t tokens_before = 0;
  std::int64_t tokens_after = 0;
};
struct WorkerStarted {
  std::string call_id;  // of its parent's call
  std::string title;    // a few words
};
struct WorkerEnded {
  bool ok = true;
  std::string answer;
  std::vector<std::string> changed;
  std::string remark;  // why it did not finish, or what became of its copy
};
// For the person; the model does not see it.
struct Notice {
  std::string text;
  bool is_routine = false;  // else something is amiss
};

}  // namespace event

struct Event {
  using Body =
      std::variant<event::RequestStarted, event::TextDelta, event::ReasoningDelta, event::Retry, event::UsageReport,
                   event::CallStarted, event::CallRunning, event::CallProgress, event::CallFinished, event::Delivered,
                   event::Compaction, event::WorkerStarted, event::WorkerEnded, event::Notice>;
  std::string agent;  // a worker's name; empty for the main agent
  Body body;
};

// For std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace adze

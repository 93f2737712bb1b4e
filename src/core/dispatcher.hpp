// The one road that each call takes, from any host or worker: log the call, prepare, gate, run, extensions, log the
// result. Each call gets exactly one result, whatever happens. Thread-safe.
#pragma once

#include "core/extension.hpp"
#include "core/gate.hpp"
#include "core/scheduler.hpp"

namespace adze {

class Dispatcher {
 public:
  using Results = std::vector<std::shared_ptr<const ToolResult>>;

  Dispatcher(AgentContext& agent, Gate& gate, const Extensions& extensions)
      : agent_(agent), gate_(gate), extensions_(extensions) {}

  // A round's results last until its slowest call ends, so the loop keeps only what the model reads of them.
  enum class Keep : std::uint8_t { all, for_the_model };
  // The results are in call order.
  Results run(std::span<const ToolCall> calls, const Cancel& cancel, Keep keep = Keep::all);
  // For a host's own call.
  std::shared_ptr<const ToolResult> run(std::string name, std::string arguments, const Cancel& cancel);
  // What the gate would decide. Nothing is run or logged.
  Result<Decision> judge(const ToolCall& call);

 private:
  // A call with its tool found and its arguments parsed.
  struct Opened {
    std::shared_ptr<const Tool> tool;
    Json arguments;
  };

  Result<Opened> open(const ToolCall& call, std::size_t most_values) const;
  std::shared_ptr<const ToolResult> complete(const ToolCall& call, Result<Opened> opened, const Cancel& cancel);
  Result<ToolResult> attempt(CallView& view, std::string& subject);
  Result<ToolResult> run_with_retries(const CallView& view, const Prepared& prepared);

  AgentContext& agent_;
  Gate& gate_;
  const Extensions& extensions_;
  Scheduler scheduler_;
};

}  // namespace adze

// Auto mode's review: one request that sets a call beside what the user asked for. It holds no tool output, so nothing
// that the agent has read can argue for the call.
#pragma once

#include "core/context.hpp"

namespace adze {

inline constexpr Millis review_timeout(30'000);

// Nothing when the model clears the call, and else the reason for caution. `agent` is the one that the user talks to.
std::optional<std::string> review_call(AgentContext& agent, Model& model, const ApprovalRequest& request,
                                       const Cancel& cancel);

}  // namespace adze

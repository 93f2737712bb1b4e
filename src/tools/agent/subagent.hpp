#pragma once

#include "tools/agent/worker_pool.hpp"

namespace adze {

// `agents` holds a line for each named agent.
Tool subagent_tool(std::shared_ptr<WorkerPool> pool, std::string_view agents);

}  // namespace adze

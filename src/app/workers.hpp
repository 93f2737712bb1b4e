// Makes workers: a scope for each, and for an isolated one a copy of the files, which is merged back.
#pragma once

#include "app/runtime.hpp"
#include "tools/agent/worker_pool.hpp"

namespace adze {

std::unique_ptr<WorkerSource> worker_source(Runtime& runtime);

}  // namespace adze

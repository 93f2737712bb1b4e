// From settings to a model on this machine.
#pragma once

#include "app/model_choice.hpp"
#include "app/settings.hpp"
#include "providers/endpoint.hpp"
#include "providers/local/local.hpp"

namespace adze {

// Starts llama.cpp's server, and points the endpoint at it.
Result<std::shared_ptr<LocalServer>> start_local(Endpoint& endpoint, const Settings& settings,
                                                 const ModelChoice& choice, const Cancel& cancel);

}  // namespace adze

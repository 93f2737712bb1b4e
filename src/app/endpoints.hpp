// From a provider's row, the settings and the environment to its address and its credentials.
#pragma once

#include "app/model_choice.hpp"
#include "app/settings.hpp"
#include "providers/endpoint.hpp"

namespace adze {

// The choice must name a provider. The model stays empty where a server on this machine has to be asked for one.
Result<Endpoint> endpoint_for(const Settings& settings, const ModelChoice& choice, const Cancel& cancel);

}  // namespace adze

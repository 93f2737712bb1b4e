// From settings and keys to a model.
#pragma once

#include "app/model_choice.hpp"
#include "app/settings.hpp"
#include "core/model.hpp"
#include "providers/listing.hpp"

namespace adze {

// The provider that is named, else the first with a key or a running Ollama, else `local`.
std::string choose_provider(const Settings& settings, const Cancel& cancel);

// Waits only where a local server must be found or started. `invalid_arguments` when there is no way to the model; its
// text then lists the ways.
Result<std::shared_ptr<Model>> connect_model(const Settings& settings, const ModelChoice& choice, const Cancel& cancel);

// For an entry of `model.fallback`, `[PROVIDER:]NAME`. A colon may also be part of a model's name.
ModelChoice fallback_choice(const Settings& settings, const std::string& entry, const std::string& usual_provider);

// From the provider's own listing and the catalogue. `notify` hears when only the catalogue could be used.
Result<std::vector<ListedModel>> known_models(const Settings& settings, const ModelChoice& choice,
                                              const Cancel& cancel);

// Asks the provider's server whether it is there and takes the key, and says so in a few words. It starts no server.
Result<std::string> check_provider(const Settings& settings, const std::string& provider, const Cancel& cancel);

}  // namespace adze

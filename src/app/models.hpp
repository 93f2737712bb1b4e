// From settings and keys to a model.
#pragma once

#include "app/settings.hpp"
#include "core/model.hpp"

namespace adze {

// What is empty here comes from the settings.
struct ModelChoice {
  std::string provider;
  std::string name;
  std::string effort;
  std::function<bool(std::string_view question)> confirm;  // before a download; without it the answer is no
  std::function<void(std::string_view line)> progress;     // each line replaces the one before
  std::function<void(std::string text)> notify;
};

// The provider that is named, else the first with a key, else a running Ollama, else `local`.
std::string choose_provider(const Settings& settings, const Cancel& cancel);

// Waits only where a local server must be found or started. `invalid_arguments` when there is no way to the model; its
// text then lists the ways.
Result<std::shared_ptr<Model>> connect_model(const Settings& settings, const ModelChoice& choice, const Cancel& cancel);

// Asks the provider's server whether it is there and takes the key, and says so in a few words. It starts no server.
Result<std::string> check_provider(const Settings& settings, const std::string& provider, const Cancel& cancel);

}  // namespace adze

// From settings to deploys: for the runtime, and for the commands that publish and unpublish.
#pragma once

#include "app/settings.hpp"
#include "tools/deploy/backend.hpp"

namespace adze {

struct Runtime;

// The one that is named, or else the first that has a setting or a key; empty when there is none.
std::string deploy_backend(const Settings& settings);
// `unavailable` names the setting that is missing or wrong.
Result<deploy::Destination> deploy_destination(const Settings& settings, const Path& workspace);
// A deploy::KeyFinder.
Result<std::string> find_deploy_key(std::string_view service);
// The variables that are keys of adze's only under these settings, and else the user's own.
std::vector<std::string> deploy_key_variables(const Settings& settings);

// Brings a running session's `deploy` into line with settings that have changed.
void switch_deploy(Runtime& runtime, const Settings& settings);

}  // namespace adze

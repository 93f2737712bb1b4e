// From settings and keys to the media tools, for the wiring and for hosts.
#pragma once

#include "app/runtime.hpp"
#include "tools/media/studio.hpp"

namespace adze {

media::Config media_config(const Settings& settings);
std::shared_ptr<media::Studio> media_studio(const Path& workspace);

// Registers the tools of the categories that are on and takes the others away. Also for a session that runs.
void offer_media_tools(Scope& scope, const Settings& settings);

}  // namespace adze

// Memory and skills as the settings have them, for the wiring and for commands alike.
#pragma once

#include "app/settings.hpp"
#include "tools/memory/store.hpp"
#include "tools/skills/library.hpp"

namespace adze {

std::unique_ptr<memory::Store> open_memory(const Settings& settings);
// The folders that may hold skills, commands and agents, the nearest first: from the workspace up to the root of
// `project`, and then the home folder, which comes with a null project.
using SetupFolders = std::vector<std::pair<Path, const Workspace*>>;
SetupFolders setup_folders(const Settings& settings, const Workspace& project);

// Skills and commands, as they are on the disk now.
skills::Library find_skills(const Settings& settings, const Workspace& project);

}  // namespace adze

// Makes the places where agents work, with the user's rules in force in each folder.
#pragma once

#include "app/runtime.hpp"
#include "workspace/undo/recording.hpp"

namespace adze {

// With its folders guarded, and nothing else yet. `original` is the folder that `workspace` stands in for.
Result<std::shared_ptr<Workplace>> open_workplace(const Runtime& runtime, const UserRules& rules, Workspace workspace,
                                                  const Path& original);
// Adds the folders that the settings name, and then the launcher, the search indexes and the checkpoints.
Result<> furnish_main_workplace(Runtime& runtime);
// For an isolated worker, whose copy of the repository is at `copy`. Added folders outside that can only be read.
Result<std::shared_ptr<Workplace>> workplace_in_copy(Runtime& runtime, const Path& copy);

WatchChild child_watcher(const Workplace& place);
undo::RecordingOptions recording_options(const Settings& settings, std::function<void(std::string)> notify);

// For the main agent, and the workers that share its folders. `path` is relative to the workspace.
Result<> add_folder(Runtime& runtime, std::string_view path, Access access);

}  // namespace adze

// Completes `@path` in a prompt.
#pragma once

#include <functional>

#include "core/message.hpp"
#include "hosts/terminal/input/composer.hpp"
#include "workspace/folder_set.hpp"
#include "workspace/workspace.hpp"

namespace adze::terminal {

// The files that may be mentioned.
std::vector<std::string> mentionable_files(const FolderSet& folders, const Cancel& cancel);
// The best first: by the start of the file's name, a part of it, a part of the path, and then the letters in order.
// Each is written as a mention, with quotes where it holds a space.
std::vector<Suggestion> suggest_paths(std::span<const std::string> paths, std::string_view typed);

}  // namespace adze::terminal

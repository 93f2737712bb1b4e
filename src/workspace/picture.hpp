// A first look at the workspace for the system prompt, which spares a model the step of listing it.
#pragma once

#include "workspace/workspace.hpp"

namespace adze {

inline constexpr std::size_t max_picture_bytes = 600;

// The folder's name, the git branch and the top-level entries, without protected and ignored ones. It runs no program.
std::string picture_of(const Workspace& workspace);

}  // namespace adze

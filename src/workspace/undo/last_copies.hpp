// Undo never removes the last copy of bytes that were there before the turn. This finds the files that may be such.
#pragma once

#include <map>
#include <span>

#include "workspace/undo/manifest.hpp"

namespace adze::undo {

// The paths among one turn's changes that may hold bytes which no checkpoint saved, each with the reason.
std::map<std::string, std::string> last_copies_among(std::span<const Change> changes);

}  // namespace adze::undo

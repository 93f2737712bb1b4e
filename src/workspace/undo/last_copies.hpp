// Undo never removes the last copy of bytes that were there before the turn. This finds the files that may be such.
#pragma once

#include <map>
#include <span>

#include "workspace/undo/steps.hpp"

namespace adze::undo {

// The paths among the changes to take back that may hold bytes which no checkpoint saved, each with the reason.
// `history` has all steps of their turn and of later ones, also those that are undone: an archive may be made in one
// step, and its source be deleted in another.
std::map<std::string, std::string> last_copies_among(std::span<const Change> changes,
                                                     const std::vector<const Step*>& history);

}  // namespace adze::undo

// Writing saved states back into the workspace. No link is followed, and each file changes in one rename.
#pragma once

#include <map>

#include "workspace/undo/scan.hpp"

namespace adze::undo {

struct Restored {
  std::map<std::string, std::string> left_alone;  // with the reason
  std::map<std::string, std::string> failed;
};

// The state of a path now, saved. A file that is as large as either side of the change is read whatever its size.
State present_state(const Scanner& scanner, const Change& change);

// Brings each path from `before` to `after`, unless it is no longer `before`. The changes are sorted by path, and all
// their states can return. Fails only when it is cancelled.
Result<Restored> restore(const Workspace& workspace, const Contents& contents, std::span<const Change> all,
                         const Cancel& cancel);

// Removes what a restore of these paths left when it was killed.
void remove_staged(const Workspace& workspace, std::span<const Change> steps);

}  // namespace adze::undo

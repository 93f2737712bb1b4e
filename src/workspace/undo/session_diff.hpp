// What a session's turns changed, less what was undone. It may show protected files, so it is for the person and never
// for the model.
#pragma once

#include "workspace/workspace.hpp"

namespace adze::undo {

// Both are empty when nothing was changed.
struct SessionDiff {
  std::string summary;  // a line for each file, and their sum
  std::string unified;
};

// Without a session, it is the latest that changed files.
Result<SessionDiff> session_diff(const Workspace& workspace, std::optional<std::string> session, const Cancel& cancel);

}  // namespace adze::undo

// Lets the person pick one of a workspace's sessions.
#pragma once

#include "hosts/terminal/bridge.hpp"

namespace adze::terminal {

// Gives its id. The session at `current` is not offered.
Result<std::string> pick_session(const Path& workspace, const Path& current, Bridge& bridge, const Cancel& cancel);

}  // namespace adze::terminal

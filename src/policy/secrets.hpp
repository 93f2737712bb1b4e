// The places outside a workspace that commands are kept from: the classifier calls naming one risky, and the sandbox
// hides them.
#pragma once

#include "workspace/workspace.hpp"

namespace adze {

// Credentials in the home folder, and adze's own settings, keys and sessions. Free of links; they need not exist.
std::vector<Path> secret_places(const Workspace& workspace);

}  // namespace adze

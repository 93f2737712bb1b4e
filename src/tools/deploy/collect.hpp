// From a path in the workspace to the bundle that would be public. Each refusal that the files can cause comes here.
#pragma once

#include "tools/deploy/bundle.hpp"
#include "workspace/workspace.hpp"

namespace adze::deploy {

// `mode` is "file", "export" or "site".
Result<Bundle> collect(const Workspace& workspace, std::string_view mode, std::string_view path,
                       const std::string& name, const Cancel& cancel);

}  // namespace adze::deploy

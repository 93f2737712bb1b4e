// The rules for one file that is to be published.
#pragma once

#include "workspace/workspace.hpp"

namespace adze::deploy {

std::unexpected<Error> never_published(std::string_view path);

// Workspace::resolve, which also refuses git's own data.
Result<std::string> resolve_public(const Workspace& workspace, std::string_view path);
// A regular file within the limit of size. `real` is a resolved path.
Result<os::Fd> open_public(const Workspace& workspace, const std::string& real);

}  // namespace adze::deploy

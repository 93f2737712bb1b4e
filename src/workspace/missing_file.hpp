// The error for a path that is not there.
#pragma once

#include "workspace/workspace.hpp"

namespace adze {

// `not_found`, with the nearest names in the deepest folder on the way that exists.
std::unexpected<Error> missing_file(const ResolvedPath& path);

}  // namespace adze

// A server's rename as one batch of edits.
#pragma once

#include "core/context.hpp"
#include "tools/code/servers.hpp"

namespace adze::code {

Prepared prepare_rename(Servers& servers, const ResolvedPath& file, const Json& arguments, const CallContext& call);

}  // namespace adze::code

// adze's calls as Claude Code would tell a hook of them.
#pragma once

#include "extensions/hooks/hook.hpp"

namespace adze::compat {

const HookDialect& claude_dialect();

}  // namespace adze::compat

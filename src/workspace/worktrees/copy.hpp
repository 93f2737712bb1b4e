// Fills a new worktree with files of the checkout, byte for byte. What it has already stays.
#pragma once

#include "base/cancel.hpp"
#include "os/files.hpp"

namespace adze::worktrees {

// All that git would not ignore.
Result<> copy_unignored(const Path& from, const Path& to, const Cancel& cancel);
// The ignored files that .worktreeinclude lists, and the rules and hooks that git does not track, which would otherwise
// stop guarding in silence.
Result<> copy_included(const Path& from, const Path& to, const Cancel& cancel);

}  // namespace adze::worktrees

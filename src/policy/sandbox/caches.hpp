// Where sandboxed commands keep what they download and build. The user's own caches are never written, since what is
// put there runs outside the sandbox later.
#pragma once

#include "os/environment.hpp"
#include "os/namespaces.hpp"
#include "policy/sandbox/mounts.hpp"

namespace adze {

// One for each cache that the user has, with its writable layer in `layers`. None lies in, or holds, one of `writable`.
std::vector<os::Namespaces::Overlay> cache_overlays(const Path& layers, std::span<const Path> writable);

// Points each tool at its overlay if that is among `overlaid`, and else at a folder of the sandbox's own: in `lasting`,
// or in /tmp where that is empty.
Result<> add_caches(const Path& lasting, std::span<const Path> overlaid, Mounts& mounts, os::Variables& variables);

}  // namespace adze

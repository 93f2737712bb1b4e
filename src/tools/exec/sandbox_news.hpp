// Tells the model what the sandbox has done to its commands, and only then.
#pragma once

#include "core/extension.hpp"
#include "policy/sandbox/sandbox.hpp"

namespace adze {

// Whether that output shows a write, a read or a connection that the sandbox may have refused. A pure function.
bool shows_refusal(std::string_view output, const Confinement& confinement, std::span<const Path> hidden);

// After each call it takes over what git did, and adds to the result what was not kept and which hosts were blocked.
std::shared_ptr<Extension> sandbox_news(std::shared_ptr<Sandbox> sandbox);

}  // namespace adze

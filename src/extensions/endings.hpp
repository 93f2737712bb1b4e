// Keeps a reply that is no answer from ending the turn as a success: one that was cut off, one that is empty, and a
// call that was written as text. The model is asked again a few times, and then the turn fails.
#pragma once

#include "core/extension.hpp"

namespace adze {

// It serves one agent.
std::shared_ptr<Extension> true_endings();

}  // namespace adze

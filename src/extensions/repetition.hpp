// Notices a model that makes the same calls and gets the same results over and over.
#pragma once

#include "core/extension.hpp"

namespace adze {

// How many times the longest-running cycle of up to three rounds has come at the end of `rounds`.
int times_repeated(std::span<const std::string> rounds);

// Tells the model after the third time, and fails the turn after the eighth. It serves one agent.
std::shared_ptr<Extension> repetition_guard();

}  // namespace adze

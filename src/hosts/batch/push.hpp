// Commits the patches that passed on a new branch of their repositories.
#pragma once

#include <span>

#include "hosts/batch/results.hpp"
#include "hosts/commands/command.hpp"

namespace adze::batch {

Result<int> push_patches(std::span<const Item* const> items, const Results& results, const Invocation& invocation,
                         Console& console);

}  // namespace adze::batch

// `adze batch run`: chooses what is left to do, has it run, and tells how it goes.
#pragma once

#include <span>

#include "hosts/batch/results.hpp"
#include "hosts/commands/command.hpp"

namespace adze::batch {

// Gives the totals of `items`, with the results of earlier runs.
Result<Totals> run_items(std::span<const Item* const> items, const Results& results, const Invocation& invocation,
                         Console& console);

}  // namespace adze::batch

// One page about a batch. It needs no network, and runs no script.
#pragma once

#include <span>

#include "hosts/batch/results.hpp"

namespace adze::batch {

// Gives the page's path.
Result<Path> write_report(const std::string& title, std::span<const Item> items, const Results& results);

}  // namespace adze::batch

// One item, from its order to its three files, in a process of its own. The local pool and Ray both start this, and it
// is safe to repeat.
#pragma once

#include "hosts/commands/command.hpp"

namespace adze::batch {

// `adze batch item --out DIR`. Standard input has the order: `keys`, `definition`, for a cap `budget` and `ledger`,
// and `ends_with_input` from a parent that has no other way to take it along when it is killed.
// Exits with 0 when DIR holds a result, whatever its status.
Result<int> run_unit(const Invocation& invocation, Console& console);

}  // namespace adze::batch

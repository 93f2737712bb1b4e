// One try at an item: a checkout, its setup, the model's turn, the patch and the verdict.
#pragma once

#include "core/meter.hpp"
#include "hosts/commands/command.hpp"

namespace adze::batch {

// What the whole run may spend. Each item adds its costs to the number in the `ledger`.
struct Budget {
  std::optional<double> most;
  Path ledger;
};

struct Attempt {
  const Invocation& invocation;
  Cancel cancel;
  Json keys;  // of the item
  Path out;   // gets change.patch and events.jsonl
  Budget budget;
  std::shared_ptr<Meter> meter;  // over all of the item's attempts
};

// Sets `status`, `text`, `commit` and `reason` in the result, and adds to its `steps`. Fails with `limit` when the
// budget is used up; any other failure is the item's `error`.
Result<> make_attempt(const Attempt& attempt, Json& result);

}  // namespace adze::batch

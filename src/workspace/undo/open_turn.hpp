// From an open turn to its record: for the adze that ran it, or for the next one when that was killed.
#pragma once

#include "workspace/undo/snapshot.hpp"
#include "workspace/undo/store.hpp"

namespace adze::undo {

// All that an open turn's file holds.
struct TurnStart {
  Json head;
  Snapshot before;
  bool over_limit = false;
  std::int64_t saved_us = 0;  // when its checkpoint was done; nanoseconds would not be exact in JSON
};

// Saves the workspace as it is now.
Result<Listing> save_present(const Scanner& scanner, const Manifest& earlier, bool in_order, const Cancel& cancel);
// Keeps the record unless it is empty and the turn had no other folder, and removes the open turn's file.
Result<> record_end(const Store& store, const Record& record);

// Records the end of a turn whose adze is gone. The file's time says until when its calls ran.
Result<> recover(const OpenTurn& turn, const Store& store, const Scanner& scanner, const Cancel& cancel);
// What a turn that still runs has changed so far.
Result<Record> record_so_far(const OpenTurn& turn, const Scanner& scanner, const Cancel& cancel);

}  // namespace adze::undo

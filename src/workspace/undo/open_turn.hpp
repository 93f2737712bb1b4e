// From an open turn to its record: for the adze that ran it, or for the next one when that was killed.
#pragma once

#include "workspace/undo/store.hpp"

namespace adze::undo {

Record record_of(std::int64_t id, Json head, std::vector<Step> steps);
bool is_worth_keeping(const Record& record);
// Keeps the record if it is worth that, and removes the open turn's file.
Result<> record_end(const Store& store, const Record& record);
// What a turn has changed so far. One whose adze is gone is recorded as ended; its file's time says until when its
// calls ran.
Result<Record> read_open_turn(const OpenTurn& turn, const Workspace& workspace, const Store& store,
                              const Cancel& cancel);

}  // namespace adze::undo

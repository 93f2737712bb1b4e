// What the latest undos and redos put back, so that each conversation can tell its model, whichever adze ran them.
#pragma once

#include "workspace/undo/store.hpp"

namespace adze::undo {

// It needs the store's lock.
Result<> note_restore(const Store& store, std::span<const std::string> paths, bool redo);

struct RestoreNews {
  std::int64_t latest_us = 0;  // the time of the latest restore; 0 when there was none
  std::string text;            // for a model; empty when none came after `known_us`
};
RestoreNews restores_since(const Workspace& workspace, std::int64_t known_us);

}  // namespace adze::undo

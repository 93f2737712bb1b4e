// Keeps the stores within their age and size.
#pragma once

#include "workspace/undo/store.hpp"

namespace adze::undo {

struct Retention {
  std::chrono::seconds age = std::chrono::days(30);
  // Of the copies that only the history needs. The newest record is kept whatever its size.
  std::uint64_t bytes = std::uint64_t{1} << 30;
  std::size_t records = 500;
};

// Drops the oldest records and the copies that nothing names, and the stores of workspaces that were not used within
// the age. It is put off while a turn is open.
Result<> prune(const Store& store, const Retention& retention, const Cancel& cancel);
// The same at most once an hour, or sooner after a turn that changed much.
Result<> prune_when_due(const Store& store, const Retention& retention, std::span<const Step> latest_steps,
                        const Cancel& cancel);

}  // namespace adze::undo

// The workspace at one end of a turn, and what differs between two ends.
#pragma once

#include <map>
#include <set>

#include "workspace/undo/scan.hpp"

namespace adze::undo {

struct Snapshot {
  Manifest listed;                                  // all that git would not ignore
  std::map<std::string, Entry, std::less<>> extra;  // saved for tools; it counts where `listed` has no answer
  std::set<std::string> named;                      // the paths that those tools named
  std::int64_t time_ns = 0;                         // when the listing began

  // `absent` only where that is certain.
  Entry at(std::string_view path) const;
  // What was known already stays.
  void add_named(const std::string& path, const Manifest& saved);
};

// Sorted by path. `listed` is the workspace now. What changed after `end_ns` is no work of the turn, and is `later`.
Result<std::vector<Change>> changes_since(const Snapshot& before, Manifest listed, std::optional<std::int64_t> end_ns,
                                          const Scanner& scanner, const Cancel& cancel);

}  // namespace adze::undo

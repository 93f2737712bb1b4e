// A turn's changes are those of its steps. Pure functions.
#pragma once

#include <span>

#include "workspace/undo/manifest.hpp"

namespace adze::undo {

// What one round of calls changed, or a part of that.
struct Step {
  std::int64_t round = 0;  // the same in each folder of the turn
  std::string title;
  // Between the two looks that found the changes. Nanoseconds would not be exact in JSON.
  std::int64_t began_us = 0;
  std::int64_t ended_us = 0;
  std::vector<Change> changes;
};

// One change for each path, from its first state to its last, sorted by path.
std::vector<Change> joined(std::vector<const Step*> steps);

// Parts of one round become one step.
void add_part(std::vector<Step>& steps, Step part);

// What undo takes back of all these steps, sorted by path. Where someone else changed a file between two of them, only
// the later work counts, so that theirs stays.
std::vector<Change> changes_over(std::vector<const Step*> steps);
std::vector<Change> changes_over(std::span<const Step> steps);

// Between two savings of a path that a file tool named.
std::vector<Change> changes_by_tool(const Manifest& before, const Manifest& after);

}  // namespace adze::undo

// Has units run, on this machine or on Ray.
#pragma once

#include <span>

#include "hosts/batch/plan.hpp"
#include "hosts/batch/results.hpp"

namespace adze::batch {

struct Work {
  std::span<const Item* const> items;
  std::function<Json(const Item&)> order_of;
  std::vector<std::string> flags;  // for each unit
  std::size_t jobs = 0;            // 0 leaves it to Ray
  std::optional<double> budget;
  const Results* results = nullptr;
  Path staging;  // on the disk of the results
  // Gets each folder that a unit has filled, and its last words if it left no result there. Any thread may call it, and
  // an error ends the run.
  std::function<Result<>(const Item&, const Path& folder, std::string_view last_words)> finish;
};

// Items that the budget did not reach are left out.
Result<> run_here(const Work& work, const Cancel& cancel);
Result<> run_on_ray(const Work& work, const std::string& address, const Cancel& cancel);

}  // namespace adze::batch

// The folder of results: one folder an item, which appears whole or not at all.
#pragma once

#include "core/message.hpp"
#include "hosts/batch/plan.hpp"

namespace adze::batch {

inline constexpr auto statuses = std::to_array<std::string_view>({"passed", "unchanged", "failed", "error", "pending"});

inline bool is_good(const Json& result) {
  return at(result, "status") == "passed" || at(result, "status") == "unchanged";
}

// What result.json holds before the first attempt.
Json blank_result(const std::string& id, const std::string& definition);

class Results {
 public:
  explicit Results(const Path& folder) : folder_(std::filesystem::absolute(folder)) {}

  const Path& folder() const { return folder_; }
  Path patch_of(const Item& item) const { return folder_ / item.id / "change.patch"; }
  // Its status is `pending` where there is none for the item as it is defined now.
  Json of(const Item& item) const;
  // Whether a run skips it.
  bool is_done(const Item& item) const;
  // Fails where the item's result would replace something that is no result.
  Result<> check_place(const Item& item) const;
  // Moves a finished folder into its place. An earlier result goes to its side.
  Result<> publish(const Item& item, const Path& finished) const;

 private:
  Path folder_;
};

struct Totals {
  void add(const Json& result);
  // As in "3 passed, 1 failed".
  std::string text() const;

  std::array<std::size_t, statuses.size()> counts{};
  Usage usage;
  double seconds = 0;
};

}  // namespace adze::batch

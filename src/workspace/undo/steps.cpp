#include "workspace/undo/steps.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace adze::undo {
namespace {

// The unbroken series of changes that a path has come to.
struct Series {
  Change whole;
  std::int64_t began_us = 0;
  std::int64_t ended_us = 0;

  void extend(const Change& next, const Step& step) {
    // Steps that ran side by side each saw some of the other's work, perhaps half done.
    const bool overlaps = step.began_us < ended_us;
    const bool is_passive = next.origin == Origin::ignored;
    if (is_passive && !next.after.known() && whole.origin != Origin::ignored) return;
    if (!overlaps && next.before.known() && whole.after.known() && next.before != whole.after) {
      *this = {next, step.began_us, step.ended_us};
      return;
    }
    if (step.began_us < began_us && next.before.known())
      std::tie(whole.before, began_us) = std::pair(next.before, step.began_us);
    whole.after = next.after;
    if (!is_passive && whole.origin != Origin::moved_in) whole.origin = next.origin;
    ended_us = step.ended_us;
  }
};

}  // namespace

std::vector<Change> joined(std::vector<const Step*> steps) {
  std::ranges::stable_sort(steps, {}, &Step::ended_us);
  std::map<std::string_view, Series> all;
  for (const Step* step : steps) {
    for (const Change& change : step->changes) {
      const auto [series, is_new] = all.try_emplace(change.path, change, step->began_us, step->ended_us);
      if (!is_new) series->second.extend(change, *step);
    }
  }
  std::vector<Change> changes;
  for (auto& [path, series] : all) {
    if (series.whole.before != series.whole.after || !series.whole.before.can_return())
      changes.push_back(std::move(series.whole));
  }
  return changes;
}

void add_part(std::vector<Step>& steps, Step part) {
  if (part.changes.empty()) return;
  if (steps.empty() || steps.back().round != part.round) return steps.push_back(std::move(part));
  Step& step = steps.back();
  step.changes = joined({&step, &part});
  step.began_us = std::min(step.began_us, part.began_us);
  step.ended_us = std::max(step.ended_us, part.ended_us);
}

std::vector<Change> changes_over(std::vector<const Step*> steps) {
  std::vector<Change> changes = joined(std::move(steps));
  std::erase_if(changes, [](const Change& change) { return change.origin == Origin::ignored; });
  // The loss of an ignored file that was not saved is worth a mention, but alone it is nothing to undo.
  if (std::ranges::all_of(changes, [](const Change& each) { return each.before.kind == Kind::ignored; }))
    changes.clear();
  return changes;
}

std::vector<Change> changes_over(std::span<const Step> steps) {
  std::vector<const Step*> all;
  for (const Step& step : steps) all.push_back(&step);
  return changes_over(std::move(all));
}

std::vector<Change> changes_by_tool(const Manifest& before, const Manifest& after) {
  std::set<std::string_view> paths;
  for (const Manifest* side : {&before, &after}) {
    for (const Entry& entry : *side) paths.insert(entry.path);
  }
  std::vector<Change> changes;
  for (const std::string_view path : paths) {
    const Entry old = entry_in(before, path);
    const Entry now = entry_in(after, path);
    const bool differs = old.state.known() && now.state.known() ? old.state != now.state : old.stamp != now.stamp;
    if (differs) changes.push_back({old.path, old.state, now.state, Origin::tool});
  }
  return changes;
}

}  // namespace adze::undo

#include "workspace/undo/planner.hpp"

#include "base/text.hpp"
#include "workspace/undo/last_copies.hpp"
#include "workspace/undo/restore.hpp"

namespace adze::undo {
namespace {

// Why a change cannot be taken back whatever the path holds now; empty when it can.
std::string obstacle_in(const Change& change) {
  if (change.before.kind == Kind::ignored) return "git ignores it, so it was not saved";
  if (change.before.kind == Kind::too_large || change.after.kind == Kind::too_large) {
    return fmt::format("larger than {}", byte_size(max_file_bytes));
  }
  if (change.after.kind == Kind::later) return "changed afterwards";
  return change.before.can_return() && change.after.can_return() ? "" : "it could not be saved";
}

// Whether a restore between the two sides passes through this state.
bool is_on_the_way(const State& state, const Change& change) {
  if (state.is_folder()) return change.before.is_folder() || change.after.is_folder();
  const bool is_move = change.before.kind == Kind::moved || change.after.kind == Kind::moved;
  return state.kind == Kind::absent && (is_move || change.before.is_folder() != change.after.is_folder());
}

}  // namespace

// Notes why, unless the path is as the change left it or is back at its old state already.
void Planner::check_present(const Change& change, bool was_interrupted) {
  if (std::string obstacle = obstacle_in(change); !obstacle.empty()) {
    left_alone_[change.path] = std::move(obstacle);
    return;
  }
  const auto [found, is_new] = steps_.try_emplace(change.path);
  if (is_new) {
    const State present = present_state(scanner_, change);
    found->second = {change.path, present, present};
  }
  const State& now = found->second.after;
  if (now == change.after || now == change.before || (was_interrupted && is_on_the_way(now, change))) return;
  left_alone_[change.path] = now.kind == Kind::unsaved ? "it could not be saved" : "changed afterwards";
}

void Planner::keep_last_copy(const std::string& path, std::string why) {
  left_alone_.emplace(path, std::move(why));
  for (std::string_view above = parent_of(path); !above.empty(); above = parent_of(above)) kept_folders_.emplace(above);
}

// After `mv a b`, b must stay when a cannot come back. That in turn strands what b held before.
void Planner::keep_stranded(std::span<const Change> changes) {
  std::multimap<Digest, const Change*> holders;
  std::vector<const Change*> stranded;
  for (const Change& change : changes) {
    if (change.before.digest == change.after.digest) continue;
    if (left_alone_.contains(change.path)) stranded.push_back(&change);
    if (!left_alone_.contains(change.path) && change.after.has_content()) holders.emplace(change.after.digest, &change);
  }
  while (!stranded.empty()) {
    const Change& source = *stranded.back();
    stranded.pop_back();
    const auto holder = holders.extract(source.before.digest);
    if (!holder) continue;
    holders.erase(source.before.digest);  // one copy is enough
    keep_last_copy(holder.mapped()->path,
                   fmt::format("it is the only copy of what {} held", excerpt(source.path, 200)));
    stranded.push_back(holder.mapped());
  }
}

Result<> Planner::take_back(std::span<const Change> changes, const std::vector<const Step*>& history,
                            bool was_interrupted, const Cancel& cancel) {
  for (const Change& change : changes) {
    if (cancel.stop_requested()) return cancelled();
    if (!left_alone_.contains(change.path)) check_present(change, was_interrupted);
  }
  for (auto& [path, why] : last_copies_among(changes, history)) {
    if (!left_alone_.contains(path) && steps_.at(path).after.has_content()) keep_last_copy(path, std::move(why));
  }
  keep_stranded(changes);
  for (const Change& change : changes) {
    if (!left_alone_.contains(change.path)) steps_.at(change.path).after = change.before;
  }
  return {};
}

Planner::Route Planner::finish() && {
  Route route{.left_alone = std::move(left_alone_)};
  // A file without a saved copy comes back only from its other name, and leaves that only for its old one.
  std::map<Digest, int> balance;
  for (const auto& [path, step] : steps_) {
    if (step.before.kind == Kind::moved) --balance[step.before.digest];
    if (step.after.kind == Kind::moved) ++balance[step.after.digest];
  }
  for (auto& [path, step] : steps_) {
    const auto is_unpaired = [&](const State& state) {
      return state.kind == Kind::moved && balance[state.digest] != 0;
    };
    if (is_unpaired(step.before) || is_unpaired(step.after)) {
      route.left_alone.emplace(path, "it has no saved copy, and cannot be moved back");
      continue;
    }
    const bool holds_kept = step.after.kind == Kind::absent && kept_folders_.contains(path);
    if (step.before != step.after && !holds_kept) route.steps.push_back(std::move(step));
  }
  return route;
}

}  // namespace adze::undo

// Plans an undo or a redo, and carries it out.
#include "workspace/undo/undo.hpp"

#include <ranges>
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "workspace/names.hpp"
#include "workspace/undo/planner.hpp"
#include "workspace/undo/restore.hpp"
#include "workspace/undo/restore_news.hpp"
#include "workspace/undo/timeline.hpp"

namespace adze::undo {

struct Plan::Steps {
  std::vector<Change> changes;
  Record undo;  // its id is 0 when it is new
  bool redo = false;
  std::string listing;  // the lines of the plan that name paths
  std::vector<std::pair<std::shared_ptr<const OtherFolder>, Plan>> others;
};

namespace {

// On one line, whatever bytes the name has.
std::string shown_path(const std::string& path) { return replace_all(printable(to_utf8(path)), "\n", "\\n"); }

std::string reasons_text(const Workspace& workspace, std::string_view heading, const Reasons& reasons) {
  std::string text = reasons.empty() ? "" : fmt::format("\n{}:", heading);
  for (const auto& [path, why] : reasons) {
    // A folder stands for all in it that has the same reason.
    const auto folder = reasons.find(std::string(parent_of(path)));
    if (folder == reasons.end() || folder->second != why)
      text += fmt::format("\n  {} ({})", shown_path(workspace.name_of(path)), printable(why));
  }
  return text;
}

Plan finished_plan(const Workspace& workspace, std::string text, Planner planner, Plan::Steps steps) {
  Planner::Route route = std::move(planner).finish();
  steps.changes = std::move(route.steps);
  std::string& listing = steps.listing;
  for (const Change& step : steps.changes) {
    const bool goes = step.after.kind == Kind::absent;
    const std::string_view verb = goes ? "delete" : step.before.kind == Kind::absent ? "restore" : "revert";
    const bool is_folder = (goes ? step.before : step.after).is_folder();
    listing += fmt::format("\n  {:9}{}{}", verb, shown_path(workspace.name_of(step.path)), is_folder ? "/" : "");
  }
  bool changes_files = !steps.changes.empty();
  for (const auto& [folder, plan] : steps.others) {
    listing += plan.steps->listing;
    changes_files = changes_files || plan.changes_files;
  }
  listing += reasons_text(workspace, "Left alone", route.left_alone);
  text += listing;
  return {std::move(text), changes_files, std::make_shared<const Plan::Steps>(std::move(steps))};
}

// How much of its turns an undo takes back: all, unless one of these is given.
struct Extent {
  std::optional<std::int64_t> round;
  std::vector<Path> paths;
};

// With the folders that these paths need, and the other half of each move.
std::vector<Change> changes_at(const Workspace& workspace, const std::vector<Change>& all,
                               std::span<const Path> paths) {
  const auto is_named = [&](const Change& change) {
    const Path whole = workspace.root() / change.path;
    const bool must_return = change.before.is_folder() && !change.after.is_folder();
    return std::ranges::any_of(
        paths, [&](const Path& path) { return is_within(whole, path) || (must_return && is_within(path, whole)); });
  };
  std::set<Digest> held;
  std::set<Digest> wanted;
  for (const Change& change : all) {
    if (!is_named(change) || change.before.digest == change.after.digest) continue;
    if (change.after.size > 0) held.insert(change.after.digest);
    if (change.before.kind == Kind::moved) wanted.insert(change.before.digest);
  }
  std::set<std::string_view> chosen;
  for (const Change& change : std::views::reverse(all)) {
    const bool is_source = change.after.kind == Kind::absent && held.contains(change.before.digest);
    if (!is_named(change) && !is_source && !wanted.contains(change.after.digest) && !chosen.contains(change.path))
      continue;
    chosen.insert(change.path);
    if (change.after.kind == Kind::absent) chosen.insert(parent_of(change.path));
  }
  std::vector<Change> changes;
  std::ranges::copy_if(all, std::back_inserter(changes), [&](const Change& change) {
    return chosen.contains(change.path) && (is_named(change) || !change.after.is_folder());
  });
  return changes;
}

// Gives the changes to take back, and notes in the undo's head what they stand for.
std::vector<Change> take_part(const Workspace& workspace, const Record& turn, const Extent& extent, Json& head) {
  Json& part = head["parts"].emplace_back(Json{{"turn", turn.id}});
  std::vector<const Step*> steps;
  for (const Step& step : turn.steps) {
    if (extent.round.value_or(step.round) != step.round) continue;
    steps.push_back(&step);
    if (extent.paths.empty()) part["rounds"].push_back(step.round);
  }
  std::vector<Change> changes = changes_over(std::move(steps));
  if (extent.paths.empty()) return changes;
  changes = changes_at(workspace, changes, extent.paths);
  for (const Change& change : changes) part["paths"].push_back(escaped_name(change.path));
  return changes;
}

std::string heading_of(const Turn& turn, const Extent& extent) {
  const std::string when = local_time(turn.time) + (turn.state == "done" ? "" : ", " + turn.state);
  if (!extent.round || turn.steps.empty())
    return fmt::format("Undo {}turn {} ({}): {}", extent.paths.empty() ? "" : "a part of ", turn.id, when, turn.title);
  return fmt::format("Undo step {} of turn {} ({}): {}", turn.steps.size(), turn.id, when, turn.steps.back().title);
}

Result<Plan> plan_turns(const Workspace& workspace, const Timeline& timeline, std::span<const Record* const> turns,
                        const Extent& extent, const Cancel& cancel, const std::string& key = random_hex(16)) {
  if (turns.empty()) return fail(Code::not_found, "There is nothing to undo.");
  const Store store = TRY(Store::open(Store::folder_for(workspace)));
  Planner planner(workspace, store.contents());
  Plan::Steps steps{
      .undo = {.head = {{"type", "undo"}, {"time", unix_time()}, {"turns", Json::array()}, {"key", key}}}};
  Json& head = steps.undo.head;
  const bool in_part = extent.round || !extent.paths.empty();
  for (const auto& [oldest, changes] :
       in_part ? std::vector(1, TurnChanges{turns.front()->id, take_part(workspace, *turns.front(), extent, head)})
               : changes_of(turns))
    TRY(planner.take_back(changes, timeline.steps_since(oldest), false, cancel));

  std::vector<std::string> lines;
  std::string commit;
  for (const Record* record : turns) {
    lines.push_back(heading_of(timeline.summary(workspace, *record), extent));
    if (commit.empty()) commit = text_at(record->head, "commit");
    if (in_part) continue;
    // One that still runs stays in force for the steps that are yet to come.
    flag_at(record->head, "running") ? (void)take_part(workspace, *record, {}, head)
                                     : head["turns"].push_back(record->id);
  }
  for (const auto& other : timeline.others) {
    std::vector<const Record*> linked;
    for (const Record* turn : turns) linked.push_back(other->timeline.linked_to(*turn));
    std::erase_if(linked,
                  [&](const Record* turn) { return turn == nullptr || other->timeline.undone.contains(turn->id); });
    if (!linked.empty())
      steps.others.emplace_back(other, TRY(plan_turns(other->workspace, other->timeline, linked, extent, cancel, key)));
  }
  Plan plan = finished_plan(workspace, join(lines, "\n"), std::move(planner), std::move(steps));
  if (!commit.empty())
    plan.text += fmt::format("\nThe turn moved git's HEAD to {}. Its commits stay: undo changes only files.",
                             excerpt(commit.substr(0, 12), 12));
  return plan;
}

// The newest turn that is in force, or none. One whose steps cancel out has only single steps to take back.
std::vector<const Record*> latest_turn(const Workspace& workspace, const Timeline& timeline, bool for_a_step) {
  for (const Record* turn : timeline.in_force()) {
    const auto all = timeline.in_all_folders(workspace, *turn);
    if (for_a_step || std::ranges::any_of(all, [](const auto& each) { return !each.second->changes.empty(); }))
      return {turn};
  }
  return {};
}

// One that was killed is finished before anything older is taken back. One that failed in part gets one more try.
const Record* interrupted_undo(const Timeline& timeline, std::span<const Record* const> turns) {
  for (const Record& undo : timeline.undos) {
    if (!turns.empty() && undo.id < turns.front()->id) break;
    const std::string& how_far = text_at(undo.head, "progress");
    if (how_far == progress::started || (how_far == progress::partly && flag_at(undo.head, "try_again"))) return &undo;
  }
  return nullptr;
}

// Forwards to finish it, or backwards for a redo.
Result<Plan> plan_from_undo(const Workspace& workspace, const Timeline& timeline, const Record& undo, bool redo,
                            const Cancel& cancel) {
  const Store store = TRY(Store::open(Store::folder_for(workspace)));
  Planner planner(workspace, store.contents());
  std::vector<Change> changes = undo.changes;
  if (!redo) {
    for (Change& change : changes) std::swap(change.before, change.after);
  }
  TRY(planner.take_back(changes, {}, text_at(undo.head, "progress") != progress::done, cancel));
  std::string text = fmt::format("{} undo of {}", redo ? "Take back the" : "Finish the interrupted",
                                 local_time(integer_at(undo.head, "time")));
  Plan::Steps steps{.undo = undo, .redo = redo};
  for (const auto& other : timeline.others) {
    const Record* linked = other->timeline.linked_to(undo);
    if (linked != nullptr)
      steps.others.emplace_back(other, TRY(plan_from_undo(other->workspace, other->timeline, *linked, redo, cancel)));
  }
  return finished_plan(workspace, std::move(text), std::move(planner), std::move(steps));
}

// Whatever a restore replaces is on the disk first, and so is the record that leads back to it.
Result<> secure(const Store& store, const Record& undo, std::span<const Change> steps) {
  std::vector<State> states;
  for (const Change& step : steps) {
    for (const State& state : {step.before, step.after}) {
      if (state.has_content() && store.contents().holds(state)) states.push_back(state);
    }
  }
  TRY(store.contents().sync(states));
  return store.write(undo, os::Durable::yes);
}

}  // namespace

Result<Plan> plan_undo(const Workspace& workspace, std::optional<std::int64_t> to, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  std::vector<const Record*> turns = timeline.in_force();
  if (to) {
    if (std::ranges::count(timeline.turns, *to, &Record::id) == 0) {
      return fail(Code::not_found, "There is no turn {}. `--list` shows those that are kept.", *to);
    }
    std::erase_if(turns, [&](const Record* turn) { return turn->id < *to; });
    return plan_turns(workspace, timeline, turns, {}, cancel);
  }
  turns = latest_turn(workspace, timeline, false);
  if (const Record* undo = interrupted_undo(timeline, turns))
    return plan_from_undo(workspace, timeline, *undo, false, cancel);
  return plan_turns(workspace, timeline, turns, {}, cancel);
}

Result<Plan> plan_step_back(const Workspace& workspace, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  const std::vector<const Record*> turns = latest_turn(workspace, timeline, true);
  if (const Record* undo = interrupted_undo(timeline, turns))
    return plan_from_undo(workspace, timeline, *undo, false, cancel);
  if (turns.empty()) return fail(Code::not_found, "There is nothing to undo.");
  std::int64_t round = 0;
  for (const auto& [folder, record] : timeline.in_all_folders(workspace, *turns.front())) {
    for (const Step& step : record->steps) round = changes_over({&step}).empty() ? round : std::max(round, step.round);
  }
  return plan_turns(workspace, timeline, turns, {.round = round}, cancel);
}

Result<Plan> plan_paths(const Workspace& workspace, std::span<const Path> paths, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  const std::vector<const Record*> turns = latest_turn(workspace, timeline, false);
  for (const Path& path : turns.empty() ? std::span<const Path>() : paths) {
    const auto changed_it = [&](const auto& each) {
      return std::ranges::any_of(each.second->changes, [&](const Change& change) {
        return is_within(each.first->root() / change.path, path);
      });
    };
    if (std::ranges::none_of(timeline.in_all_folders(workspace, *turns.front()), changed_it))
      return fail(Code::not_found, "The latest turn did not change {}. `adze diff --stat` lists what did change.",
                  shown_path(path.lexically_relative(workspace.root())));
  }
  return plan_turns(workspace, timeline, turns, {.paths = {paths.begin(), paths.end()}}, cancel);
}

Result<std::vector<Turn>> list_turns(const Workspace& workspace, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  std::vector<Turn> turns;
  turns.reserve(timeline.turns.size());
  for (const Record& turn : timeline.turns) turns.push_back(timeline.summary(workspace, turn));
  return turns;
}

Result<Plan> plan_redo(const Workspace& workspace, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  if (timeline.undos.empty()) return fail(Code::not_found, "There is no undo to take back.");
  return plan_from_undo(workspace, timeline, timeline.undos.front(), true, cancel);
}

Result<Plan> plan_rewind(const Workspace& workspace, std::string_view session, std::span<const std::string> prompt_ids,
                         const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  // By the prompt alone, since a fork has the prompts of its origin under another session's id.
  const std::set<std::string> prompts(prompt_ids.begin(), prompt_ids.end());
  const auto follows_prompt = [&](const Record& turn) { return prompts.contains(text_at(turn.head, "prompt_id")); };
  std::int64_t first = INT64_MAX;
  for (const Record& turn : timeline.turns) first = follows_prompt(turn) ? turn.id : first;
  std::vector<const Record*> turns = timeline.in_force();
  std::erase_if(turns, [&](const Record* turn) {
    return !follows_prompt(*turn) && (turn->id < first || text_at(turn->head, "session") != session);
  });
  return plan_turns(workspace, timeline, turns, {}, cancel);
}

namespace {

struct Tally {
  std::vector<std::string> paths;
  std::string trouble;
  bool complete = true;
};

Result<> carry_out_in(const Workspace& workspace, const Plan::Steps& steps, Tally& tally, const Cancel& cancel) {
  const os::Fd lock = TRY(Store::lock(Store::folder_for(workspace), cancel));
  const Store store = TRY(Store::open(Store::folder_for(workspace)));
  Record undo = steps.undo;
  if (undo.id == 0) undo = {TRY(store.next_id()), undo.head, steps.changes};
  undo.head["progress"] = progress::started;
  TRY(secure(store, undo, steps.changes));
  remove_staged(workspace, undo.changes);

  const auto restored = restore(workspace, store.contents(), steps.changes, cancel);
  if (!restored) return fail(Code::cancelled, "Stopped part of the way. Undo again, or redo.");
  const bool complete = restored->failed.empty();
  if (!steps.redo) {
    undo.head["try_again"] = !complete && steps.undo.id == 0;
    undo.head["progress"] = complete ? progress::done : progress::partly;
    TRY(store.write(undo, os::Durable::yes));
  } else if (complete) {
    TRY(store.remove_record(undo.id));
  }
  for (const Change& step : steps.changes) {
    if (!restored->left_alone.contains(step.path) && !restored->failed.contains(step.path))
      tally.paths.push_back(workspace.name_of(step.path));
  }
  tally.trouble +=
      reasons_text(workspace, "Left alone", restored->left_alone) + reasons_text(workspace, "Failed", restored->failed);
  tally.complete = tally.complete && complete;
  // Without this note, an edit still finds its file stale.
  if (workspace.name_of("").empty()) (void)note_restore(store, tally.paths, steps.redo);
  return {};
}

}  // namespace

Result<Outcome> carry_out(const Workspace& workspace, const Plan& plan, const Cancel& cancel) {
  Tally tally;
  // The workspace comes last, so that after a kill its record still leads to the rest.
  for (const auto& [other, its] : plan.steps->others) TRY(carry_out_in(other->workspace, *its.steps, tally, cancel));
  TRY(carry_out_in(workspace, *plan.steps, tally, cancel));
  return Outcome{fmt::format("Put back {}.{}", counted(tally.paths.size(), "path"), tally.trouble), tally.complete};
}

}  // namespace adze::undo

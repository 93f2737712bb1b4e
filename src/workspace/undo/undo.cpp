// Plans an undo or a redo, and carries it out.
#include "workspace/undo/undo.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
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

Result<Plan> plan_turns(const Workspace& workspace, const Timeline& timeline, std::span<const Record* const> turns,
                        const Cancel& cancel, const std::string& key = random_hex(16)) {
  if (turns.empty()) return fail(Code::not_found, "There is nothing to undo.");
  const Store store = TRY(Store::open(Store::folder_for(workspace)));
  Planner planner(workspace, store.contents());
  std::vector<std::string> lines;
  Record undo{.head = {{"type", "undo"}, {"time", unix_time()}, {"turns", Json::array()}, {"key", key}}};
  for (const auto& changes : changes_of(turns)) TRY(planner.take_back(changes, false, cancel));
  for (const Record* record : turns) {
    const Turn turn = timeline.summary(*record);
    const std::string note = turn.state == "done" ? "" : ", " + turn.state;
    lines.push_back(fmt::format("Undo turn {} ({}{}): {}", turn.id, local_time(turn.time), note, turn.title));
    // One that still runs stays in force, since its record will hold only what differs at its end.
    if (!flag_at(record->head, "running")) undo.head["turns"].push_back(turn.id);
  }
  Plan::Steps steps{.undo = std::move(undo)};
  for (const auto& other : timeline.others) {
    std::vector<const Record*> linked;
    for (const Record* turn : turns) linked.push_back(other->timeline.linked_to(*turn));
    std::erase_if(linked,
                  [&](const Record* turn) { return turn == nullptr || other->timeline.undone.contains(turn->id); });
    if (!linked.empty())
      steps.others.emplace_back(other, TRY(plan_turns(other->workspace, other->timeline, linked, cancel, key)));
  }
  return finished_plan(workspace, join(lines, "\n"), std::move(planner), std::move(steps));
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
  TRY(planner.take_back(changes, text_at(undo.head, "progress") != progress::done, cancel));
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
    return plan_turns(workspace, timeline, turns, cancel);
  }
  for (const Record& undo : timeline.undos) {
    if (!turns.empty() && undo.id < turns.front()->id) break;
    if (text_at(undo.head, "progress") == progress::started)
      return plan_from_undo(workspace, timeline, undo, false, cancel);
  }
  turns.resize(std::min<std::size_t>(turns.size(), 1));
  return plan_turns(workspace, timeline, turns, cancel);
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
  return plan_turns(workspace, timeline, turns, cancel);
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
  if (undo.id == 0) undo = {store.next_id(), undo.head, steps.changes};
  undo.head["progress"] = progress::started;
  TRY(secure(store, undo, steps.changes));
  remove_staged(workspace, undo.changes);

  const auto restored = restore(workspace, store.contents(), steps.changes, cancel);
  if (!restored) return fail(Code::cancelled, "Stopped part of the way. Undo again, or redo.");
  const bool complete = restored->failed.empty();
  if (!steps.redo) {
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

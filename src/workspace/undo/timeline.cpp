#include "workspace/undo/timeline.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "workspace/names.hpp"
#include "workspace/undo/open_turn.hpp"

namespace adze::undo {
namespace {

std::vector<Change> changes_as_one(const std::vector<const Record*>& turns) {
  std::vector<const Step*> steps;
  for (const Record* turn : turns) {
    for (const Step& step : turn->steps) steps.push_back(&step);
  }
  return changes_over(std::move(steps));
}

// An undo of less than a whole turn names the turn, and its rounds or its paths.
void take_out(Record& turn, const Json& part) {
  const auto& rounds = list_at(part, "rounds");
  std::erase_if(turn.steps, [&](const Step& step) { return std::ranges::count(rounds, Json(step.round)) > 0; });
  std::set<std::string> paths;
  for (const std::string& name : texts_of(at(part, "paths"))) paths.insert(unescaped_name(name));
  for (Step& step : turn.steps)
    std::erase_if(step.changes, [&](const Change& change) { return paths.contains(change.path); });
  turn.changes = changes_over(turn.steps);
}

bool has_steps(const Record& turn) {
  return std::ranges::any_of(turn.steps, [](const Step& step) { return !changes_over({&step}).empty(); });
}

}  // namespace

Result<Timeline> Timeline::load(const Workspace& workspace, const Cancel& cancel) {
  Timeline timeline = TRY(load_alone(workspace, cancel));
  std::set<std::string> roots;
  for (const Record& turn : timeline.turns) {
    for (const std::string& name : texts_of(at(turn.head, "folders"))) roots.insert(unescaped_name(name));
  }
  for (const std::string& root : roots) {
    auto other = Workspace::open(root, {workspace.root()});
    if (!other) continue;  // it is gone, and nothing in it can be put back
    Timeline its = TRY(load_alone(*other, cancel));
    timeline.others.push_back(std::make_shared<const OtherFolder>(OtherFolder{std::move(*other), std::move(its)}));
  }
  std::erase_if(timeline.turns, [&](const Record& turn) {
    const auto all = timeline.in_all_folders(workspace, turn);
    if (std::ranges::any_of(all, [](const auto& each) { return has_steps(*each.second); })) return false;
    const bool taken_back =
        std::ranges::any_of(all, [](const auto& each) { return flag_at(each.second->head, "in_parts"); });
    if (taken_back) timeline.undone.insert(turn.id);
    return !taken_back;
  });
  return timeline;
}

const Record* Timeline::linked_to(const Record& record) const {
  const std::string& key = text_at(record.head, "key");
  const std::vector<Record>& records = record.is_undo() ? undos : turns;
  const auto found =
      std::ranges::find_if(records, [&](const Record& each) { return text_at(each.head, "key") == key; });
  return key.empty() || found == records.end() ? nullptr : &*found;
}

Result<Timeline> Timeline::load_alone(const Workspace& workspace, const Cancel& cancel) {
  Timeline timeline;
  const Path folder = Store::folder_for(workspace);
  if (!os::exists(folder)) return timeline;
  const os::Fd lock = TRY(Store::lock(folder, cancel));
  const Store store = TRY(Store::open(folder));

  std::map<std::int64_t, Record, std::greater<>> records;
  for (const OpenTurn& turn : TRY(store.claim_open_turns())) {
    Record record = TRY(read_open_turn(turn, workspace, store, cancel));
    if (turn.running && is_worth_keeping(record)) records[turn.id] = std::move(record);
  }
  for (Record& record : TRY(store.records())) records[record.id] = std::move(record);
  for (auto& [id, record] : records) {
    if (text_at(record.head, "progress") != progress::started) {
      for (const Json& turn : list_at(record.head, "turns")) {
        if (turn.is_number_integer()) timeline.undone.insert(turn.get<std::int64_t>());
      }
      for (const Json& part : list_at(record.head, "parts")) {
        const auto turn = records.find(integer_at(part, "turn"));
        if (turn == records.end() || turn->first >= id) continue;
        timeline.steps_before_undo.try_emplace(turn->first, turn->second.steps);
        take_out(turn->second, part);
        turn->second.head["in_parts"] = true;
      }
    }
    (record.is_undo() ? timeline.undos : timeline.turns).push_back(std::move(record));
  }
  return timeline;
}

std::vector<const Record*> Timeline::in_force() const {
  std::vector<const Record*> records;
  for (const Record& turn : turns) {
    if (!undone.contains(turn.id)) records.push_back(&turn);
  }
  return records;
}

std::vector<const Step*> Timeline::steps_since(std::int64_t turn) const {
  std::vector<const Step*> steps;
  for (const Record& each : turns) {
    if (each.id < turn) break;
    const auto whole = steps_before_undo.find(each.id);
    for (const Step& step : whole == steps_before_undo.end() ? each.steps : whole->second) steps.push_back(&step);
  }
  return steps;
}

std::vector<std::pair<const Workspace*, const Record*>> Timeline::in_all_folders(const Workspace& workspace,
                                                                                 const Record& turn) const {
  std::vector<std::pair<const Workspace*, const Record*>> all = {{&workspace, &turn}};
  for (const auto& other : others) {
    if (const Record* linked = other->timeline.linked_to(turn)) all.emplace_back(&other->workspace, linked);
  }
  return all;
}

Turn Timeline::summary(const Workspace& workspace, const Record& turn) const {
  std::string state = "done";
  if (flag_at(turn.head, "killed")) state = "killed";
  if (flag_at(turn.head, "running")) state = "running";
  if (undone.contains(turn.id)) state = "undone";
  std::size_t paths = 0;
  std::map<std::int64_t, StepSummary> rounds;
  for (const auto& [folder, record] : in_all_folders(workspace, turn)) {
    paths += record->changes.size();
    for (const Step& step : record->steps) {
      for (const Change& change : changes_over({&step}))
        rounds.try_emplace(step.round, step.title).first->second.paths.push_back(folder->name_of(change.path));
    }
  }
  std::vector<StepSummary> steps;
  steps.reserve(rounds.size());
  for (auto& [round, step] : rounds) steps.push_back(std::move(step));
  return {.id = turn.id,
          .time = integer_at(turn.head, "time"),
          .session = text_at(turn.head, "session"),
          .prompt_id = text_at(turn.head, "prompt_id"),
          .title = text_at(turn.head, "title"),
          .paths = paths,
          .state = std::move(state),
          .steps = std::move(steps)};
}

std::vector<TurnChanges> changes_of(std::span<const Record* const> turns) {
  std::vector<TurnChanges> changes;
  std::vector<const Record*> together;
  std::int64_t oldest = INT64_MAX;  // that any of `together` ran beside
  for (const Record* turn : turns) {
    together.push_back(turn);
    for (const Json& id : list_at(turn->head, "beside")) {
      const auto other = std::ranges::find_if(turns, [&](const Record* each) { return id == each->id; });
      if (other != turns.end()) oldest = std::min(oldest, (*other)->id);
    }
    if (turn->id <= oldest) changes.push_back({turn->id, changes_as_one(std::exchange(together, {}))});
  }
  return changes;
}

}  // namespace adze::undo

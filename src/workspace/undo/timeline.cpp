#include "workspace/undo/timeline.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "workspace/names.hpp"
#include "workspace/undo/open_turn.hpp"

namespace adze::undo {
namespace {

std::vector<Change> changes_as_one(std::vector<const Record*> turns) {
  std::map<std::string_view, Change> merged;
  std::ranges::sort(turns, {}, [](const Record* turn) { return integer_at(turn->head, "saved_us"); });
  for (const Record* turn : turns) {
    for (const Change& change : turn->changes) merged.try_emplace(change.path, change);
  }
  // One that was killed, or still runs, was looked at last.
  std::ranges::sort(turns, {}, [](const Record* turn) { return integer_at(turn->head, "ended_us", INT64_MAX); });
  for (const Record* turn : turns) {
    for (const Change& change : turn->changes) {
      Change& whole = merged[change.path];
      whole.after = change.after;
      whole.origin = std::max(whole.origin, change.origin);
    }
  }
  std::vector<Change> changes;
  changes.reserve(merged.size());
  for (auto& [path, change] : merged) changes.push_back(std::move(change));
  return changes;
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
  std::erase_if(timeline.turns, [&](const Record& turn) { return timeline.summary(turn).paths == 0; });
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
  const Scanner scanner(workspace, store.contents());
  std::map<std::int64_t, Record, std::greater<>> records;
  for (const OpenTurn& turn : store.claim_open_turns()) {
    if (!turn.running) {
      TRY(recover(turn, store, scanner, cancel));
    } else if (Record record = TRY(record_so_far(turn, scanner, cancel));
               !record.changes.empty() || record.head.contains("folders")) {
      records[turn.id] = std::move(record);
    }
  }
  for (Record& record : store.records()) records[record.id] = std::move(record);
  for (auto& [id, record] : records) {
    if (text_at(record.head, "progress") != progress::started) {
      for (const Json& turn : list_at(record.head, "turns")) {
        if (turn.is_number_integer()) timeline.undone.insert(turn.get<std::int64_t>());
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

Turn Timeline::summary(const Record& turn) const {
  std::string state = "done";
  if (flag_at(turn.head, "killed")) state = "killed";
  if (flag_at(turn.head, "running")) state = "running";
  if (undone.contains(turn.id)) state = "undone";
  std::size_t paths = turn.changes.size();
  for (const auto& other : others) {
    if (const Record* linked = other->timeline.linked_to(turn)) paths += linked->changes.size();
  }
  return {.id = turn.id,
          .time = integer_at(turn.head, "time"),
          .session = text_at(turn.head, "session"),
          .prompt_id = text_at(turn.head, "prompt_id"),
          .title = text_at(turn.head, "title"),
          .paths = paths,
          .state = std::move(state)};
}

std::vector<std::vector<Change>> changes_of(std::span<const Record* const> turns) {
  std::vector<std::vector<Change>> changes;
  std::vector<const Record*> together;
  std::int64_t oldest = INT64_MAX;  // that any of `together` ran beside
  for (const Record* turn : turns) {
    together.push_back(turn);
    for (const Json& id : list_at(turn->head, "beside")) {
      const auto other = std::ranges::find_if(turns, [&](const Record* each) { return id == each->id; });
      if (other != turns.end()) oldest = std::min(oldest, (*other)->id);
    }
    if (turn->id <= oldest) changes.push_back(changes_as_one(std::exchange(together, {})));
  }
  return changes;
}

Result<std::vector<Turn>> list_turns(const Workspace& workspace, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  std::vector<Turn> turns;
  turns.reserve(timeline.turns.size());
  for (const Record& turn : timeline.turns) turns.push_back(timeline.summary(turn));
  return turns;
}

}  // namespace adze::undo

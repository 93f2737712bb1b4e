// A workspace's turns and undos, brought up to date.
#pragma once

#include <map>
#include <set>

#include "workspace/undo/store.hpp"
#include "workspace/undo/turn.hpp"

namespace adze::undo {

// How far an undo got. The names are stored as its `progress`.
namespace progress {
inline constexpr std::string_view started = "started";
inline constexpr std::string_view partly = "partly";  // it ran to its end, and some paths failed
inline constexpr std::string_view done = "done";
}  // namespace progress

struct OtherFolder;

struct Timeline {
  std::vector<Record> turns;  // newest first, as are the undos; without the steps and paths that were taken back
  std::vector<Record> undos;
  std::set<std::int64_t> undone;
  std::map<std::int64_t, std::vector<Step>> steps_before_undo;  // of the turns that were taken back in part
  std::vector<std::shared_ptr<const OtherFolder>> others;       // the added folders of these turns

  // Records the turns of any adze that was killed, and looks at those that still run. Makes no store.
  static Result<Timeline> load(const Workspace& workspace, const Cancel& cancel);
  // The same, without the added folders.
  static Result<Timeline> load_alone(const Workspace& workspace, const Cancel& cancel);

  // The record of the same turn or undo in this folder's store; null when there is none.
  const Record* linked_to(const Record& record) const;
  // Those that are not undone, newest first.
  std::vector<const Record*> in_force() const;
  // All that the turns from that one on have done, whether or not it was taken back.
  std::vector<const Step*> steps_since(std::int64_t turn) const;
  // The same turn in each of its folders.
  std::vector<std::pair<const Workspace*, const Record*>> in_all_folders(const Workspace& workspace,
                                                                         const Record& turn) const;
  Turn summary(const Workspace& workspace, const Record& turn) const;
};

struct OtherFolder {
  Workspace workspace;
  Timeline timeline;
};

struct TurnChanges {
  std::int64_t oldest_turn = 0;
  std::vector<Change> changes;
};

// The changes of each of these turns, newest first. Turns that ran side by side each saw some of the others' work,
// perhaps half done, so together they give one change for each path: from the first look at it to the last.
std::vector<TurnChanges> changes_of(std::span<const Record* const> turns);

}  // namespace adze::undo

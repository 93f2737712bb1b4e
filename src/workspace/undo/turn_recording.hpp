// One changing turn in all the folders that it can change. Thread-safe.
#pragma once

#include "workspace/folder_set.hpp"
#include "workspace/undo/recording.hpp"

namespace adze::undo {

using TrackerShelves = std::map<const Workspace*, TrackerShelf>;

class TurnRecording {
 public:
  // `folders` and `shelves` must outlive the recording.
  static Result<std::unique_ptr<TurnRecording>> start(const FolderSet& folders, TrackerShelves& shelves,
                                                      const RecordingOptions& options,
                                                      const std::function<Turn()>& describe, const Cancel& cancel);
  explicit TurnRecording(const FolderSet& folders) : folders_(folders) {}

  // These do for all folders what Recording's do for one. The named paths are as ResolvedPath::name() gives them.
  Result<> enter_call(const Call& call, const Cancel& cancel);
  void leave_call(std::int64_t id, bool children_run);
  void end();
  bool is_done() const;
  void abandon();

 private:
  const FolderSet& folders_;
  std::vector<std::pair<const Workspace*, std::unique_ptr<Recording>>> recordings_;
};

}  // namespace adze::undo

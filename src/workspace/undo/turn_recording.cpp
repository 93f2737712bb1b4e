#include "workspace/undo/turn_recording.hpp"

#include "base/bytes.hpp"

namespace adze::undo {

Result<std::unique_ptr<TurnRecording>> TurnRecording::start(const FolderSet& folders, TrackerShelves& shelves,
                                                            const RecordingOptions& options,
                                                            const std::function<Turn()>& describe,
                                                            const Cancel& cancel) {
  auto made = std::make_unique<TurnRecording>(folders);
  Link link;
  for (const Workspace* folder : folders.writable()) {
    made->recordings_.emplace_back(folder, TRY(Recording::start(*folder, shelves[folder], options, cancel)));
    if (folder != &folders.main()) link.others.push_back(folder->root());
  }
  if (!link.others.empty()) link.key = random_hex(16);
  const Turn turn = describe();
  for (const auto& [folder, recording] : made->recordings_) {
    TRY(recording->describe(turn, folder == &folders.main() ? link : Link{link.key}));
  }
  return made;
}

Result<> TurnRecording::enter_call(const Call& call, const Cancel& cancel) {
  std::map<const Workspace*, std::vector<std::string>> paths;
  for (const std::string& name : call.named) {
    ResolvedPath path = folders_.locate(name);
    paths[path.folder].push_back(std::move(path.beneath));
  }
  for (auto next = recordings_.begin(); next != recordings_.end(); ++next) {
    Call here = call;
    here.named = paths[next->first];
    const Result<> entered = next->second->enter_call(here, cancel);
    if (entered) continue;
    std::for_each(recordings_.begin(), next, [&](const auto& each) { each.second->leave_call(call.id, false); });
    return entered;
  }
  return {};
}

void TurnRecording::leave_call(std::int64_t id, bool children_run) {
  for (const auto& [folder, recording] : recordings_) recording->leave_call(id, children_run);
}

void TurnRecording::end() {
  for (const auto& [folder, recording] : recordings_) recording->end();
}

bool TurnRecording::is_done() const {
  return std::ranges::all_of(recordings_, [](const auto& each) { return each.second->is_done(); });
}

void TurnRecording::abandon() {
  for (const auto& [folder, recording] : recordings_) recording->abandon();
}

}  // namespace adze::undo

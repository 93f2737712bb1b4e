#include "workspace/undo/turn_recording.hpp"

#include "base/bytes.hpp"

namespace adze::undo {

Result<std::unique_ptr<TurnRecording>> TurnRecording::start(const FolderSet& folders, const RecordingOptions& options,
                                                            const std::function<Turn()>& describe,
                                                            const Cancel& cancel) {
  auto made = std::make_unique<TurnRecording>(folders);
  Link link;
  for (const Workspace* folder : folders.writable()) {
    made->recordings_.emplace_back(folder, TRY(Recording::start(*folder, options, cancel)));
    if (folder != &folders.main()) link.others.push_back(folder->root());
  }
  if (!link.others.empty()) link.key = random_hex(16);
  // This may search the session's log, so it is asked while the checkpoints are being taken.
  const Turn turn = describe();
  for (const auto& [folder, recording] : made->recordings_) {
    TRY(recording->describe(turn, folder == &folders.main() ? link : Link{link.key}));
  }
  return made;
}

Result<> TurnRecording::enter_call(std::span<const std::string> named, const Cancel& cancel) {
  std::map<const Workspace*, std::vector<std::string>> paths;
  for (const std::string& name : named) {
    ResolvedPath path = folders_.locate(name);
    paths[path.folder].push_back(std::move(path.beneath));
  }
  for (auto next = recordings_.begin(); next != recordings_.end(); ++next) {
    const Result<> entered = next->second->enter_call(paths[next->first], cancel);
    if (entered) continue;
    std::for_each(recordings_.begin(), next, [](const auto& each) { each.second->leave_call(); });
    return entered;
  }
  return {};
}

void TurnRecording::leave_call() {
  for (const auto& [folder, recording] : recordings_) recording->leave_call();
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

#include "workspace/change_watch.hpp"

namespace adze {

std::vector<ChangeWatch::Change> ChangeWatch::take(const Cancel& cancel) {
  std::vector<Change> changes;
  for (const Workspace* folder : folders_->writable()) {
    const auto visit = [&](const Feed::Update& update) {
      const auto counts = [](const ListedItem* item) {
        return item != nullptr && !item->is_folder() && !item->is_ignored();
      };
      if (!counts(update.before) && !counts(update.now)) return;
      const bool stays = update.before != nullptr && update.now != nullptr;
      // Running the tests writes there, whether git ignores it or not.
      if (update.path.contains("__pycache__/") || (stays && update.before->stamp == update.now->stamp)) return;
      changes.push_back({folder->at(update.path), update.before == nullptr, update.now == nullptr});
    };
    const auto known = bookmarks_.find(folder);
    Feed::Bookmark fresh;
    if (known != bookmarks_.end()) {
      (void)folder->feed().read(known->second, visit, cancel);  // after a cancellation, the next call tells them
    } else if (folder->feed().read(fresh, {}, cancel)) {
      bookmarks_.emplace(folder, std::move(fresh));
    }
  }
  return changes;
}

}  // namespace adze

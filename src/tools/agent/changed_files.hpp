// Collects the paths that one worker changes. For its file tools they are exact. For its commands they are all that
// changed while one ran, which may include the work of another agent in the same folders. Thread-safe.
#pragma once

#include "core/extension.hpp"
#include "workspace/change_watch.hpp"

namespace adze {

class ChangedFiles final : public Extension {
 public:
  // Without `folders`, commands are not watched.
  explicit ChangedFiles(const FolderSet* folders) : folders_(folders) {}

  Result<> before_run(const CallView& view) override {
    if (folders_ == nullptr || view.effects.tier != Tier::execute || view.effects.danger == Danger::observing)
      return {};
    ChangeWatch watch(*folders_, view.context.cancel());
    const Lock lock(mutex_);
    before_.emplace(&view, std::move(watch));
    return {};
  }

  void after_call(const CallView& view, ToolResult& result) override {
    Lock lock(mutex_);
    const bool unchanged = view.effects.guarded && list_at(result.data, "changed").empty();
    if (view.ran && result.ok() && !unchanged) names_.insert(view.effects.writes.begin(), view.effects.writes.end());
    const auto before = before_.extract(&view);
    lock.unlock();
    if (!before) return;
    const auto changes = before.mapped().take({});
    lock.lock();
    for (const ChangeWatch::Change& change : changes) names_.insert(change.path.name());
  }

  std::vector<std::string> names() const {
    const Lock lock(mutex_);
    return {names_.begin(), names_.end()};
  }

 private:
  const FolderSet* const folders_;

  mutable Mutex mutex_;
  std::map<const CallView*, ChangeWatch> before_ GUARDED_BY(mutex_);
  std::set<std::string> names_ GUARDED_BY(mutex_);
};

}  // namespace adze

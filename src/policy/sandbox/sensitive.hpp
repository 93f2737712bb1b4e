// The paths in one folder that a sandbox must guard, kept up to date from its feed. Thread-safe.
#pragma once

#include "workspace/walk/feed.hpp"
#include "workspace/workspace.hpp"

namespace adze {

class SensitivePaths {
 public:
  // Relative to the folder, and sorted.
  struct Found {
    std::set<std::string> repositories;
    std::set<std::string> credentials;
    std::set<std::string> settings;
    std::set<std::string> unreadable;
    std::set<std::string> unwritable;
  };

  explicit SensitivePaths(const Workspace& workspace) : workspace_(workspace) {}

  const Workspace& workspace() const { return workspace_; }
  Result<Found> find(const Cancel& cancel);
  // Whether git tracks that real path, as of the latest `find`.
  bool is_tracked(const Path& path, const Cancel& cancel);

 private:
  void judge(const std::string& path, const ListedItem& item) REQUIRES(mutex_);

  const Workspace& workspace_;
  Feed::Bookmark bookmark_;
  Mutex mutex_;
  Found found_ GUARDED_BY(mutex_);
  std::map<Path, GitRepository> repositories_ GUARDED_BY(mutex_);
};

}  // namespace adze

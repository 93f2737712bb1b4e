// Tells which files of an agent's writable folders have changed, without reading any. Ignored files do not count.
#pragma once

#include "workspace/folder_set.hpp"
#include "workspace/walk/feed.hpp"

namespace adze {

class ChangeWatch {
 public:
  struct Change {
    ResolvedPath path;
    bool is_new = false;
    bool is_gone = false;
  };

  // It counts from now. `folders` must outlive it.
  ChangeWatch(const FolderSet& folders, const Cancel& cancel) : folders_(&folders) { take(cancel); }

  // The files that were made, removed or written since the last call.
  std::vector<Change> take(const Cancel& cancel);

 private:
  const FolderSet* folders_;
  std::map<const Workspace*, Feed::Bookmark> bookmarks_;
};

}  // namespace adze

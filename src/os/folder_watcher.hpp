// The kernel's notices of changes in folders (inotify). Nothing runs until they are taken. Not thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/fd.hpp"

namespace adze::os {

class FolderWatcher {
 public:
  struct Notice {
    int watch = -1;
    std::string name;  // empty when it is about the folder itself
    bool written = false;
    bool watch_ended = false;
  };

  static Result<FolderWatcher> make();
  // Half of what the user may have, so that their editor still gets some.
  static std::size_t fair_share();

  // The same number for the same folder. Negative when the watches have run out, or on a file system that others can
  // change unseen, such as NFS or FUSE.
  int watch(int folder, bool names_only) const;
  void forget(int watch) const;
  // Nothing when notices were lost.
  std::optional<std::vector<Notice>> take() const;

 private:
  explicit FolderWatcher(Fd fd) : fd_(std::move(fd)) {}

  Fd fd_;
};

}  // namespace adze::os

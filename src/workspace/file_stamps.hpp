// Tells which files a command changed, without reading any.
#pragma once

#include "base/cancel.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

class FileStamps {
 public:
  // Of all in the writable folders that git would not ignore.
  static FileStamps of(const FolderSet& folders, const Cancel& cancel);
  // The names of the files that were made, removed or written since `earlier`, sorted.
  std::vector<std::string> changed_since(const FileStamps& earlier) const;

 private:
  std::vector<std::pair<std::string, std::size_t>> stamps_;  // sorted
};

}  // namespace adze

// Notices what a hook, such as a formatter, does to the files that an agent knows.
#pragma once

#include <map>
#include <span>

#include "core/transcript.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

class HookChanges {
 public:
  // Before the hook runs. The last of `paths` matter most.
  HookChanges(const FolderSet& folders, Transcript& transcript, std::span<const std::string> paths);
  // Afterwards: the changed files count as read. Gives the difference.
  std::string accept() const;

 private:
  const FolderSet& folders_;
  Transcript& transcript_;
  std::map<std::string, std::string> before_;
};

}  // namespace adze

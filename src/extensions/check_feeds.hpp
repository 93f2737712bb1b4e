// Has each folder looked through once a turn, while the model thinks, for the few changes that the kernel does not
// tell.
#pragma once

#include "core/extension.hpp"
#include "workspace/folder_set.hpp"
#include "workspace/walk/feed.hpp"

namespace adze {

class CheckFeeds final : public Extension {
 public:
  explicit CheckFeeds(const FolderSet& folders) : folders_(folders) {}

  Result<> before_turn(AgentContext& /*agent*/, const Message* /*prompt*/, const Cancel& /*cancel*/) override {
    folders_.main().feed().check_soon();
    for (const FolderSet::Added& added : folders_.added()) {
      if (added.folder != nullptr) added.folder->feed().check_soon();
    }
    return {};
  }

 private:
  const FolderSet& folders_;
};

}  // namespace adze

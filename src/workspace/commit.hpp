// The one way that file tools write: all files or none. Thread-safe.
//
// Each new content is written and synced beside its file. Then, under the lock of its folder, each file is checked once
// more and the new one renamed over it. A file with further names, or an owner that cannot be kept, is rewritten in
// place instead, after its old content is saved beside it. An append always goes in place, since a program may have the
// file open.
#pragma once

#include <functional>
#include <span>

#include "workspace/snapshot.hpp"

namespace adze {

struct FileChange {
  ResolvedPath path;
  std::optional<Snapshot> before;  // nothing for a new file
  std::string after;
  std::optional<ResolvedPath> copy_of;  // a file whose bytes come before `after`; a new file takes its mode too
  int source_fd = -1;                   // likewise, of an open file anywhere, without its mode
  bool appends = false;                 // `after` follows whatever the file holds by then
};

// Called before each write, which it can make fail. For tests.
using BeforeWrite = std::function<Result<>()>;

// `stale` when a file is no longer as `before` has it. Folders are made as needed, and removed again on failure.
Result<> commit_changes(std::span<const FileChange> changes, const Cancel& cancel,
                        const BeforeWrite& before_write = {});

// Every adze holds this from its last look at a file of that folder until it has changed it. It is an `flock` on the
// folder itself, so it needs no shared home folder and leaves nothing behind. It lasts until `folder` is closed.
Result<> lock_for_changes(const os::Folder& folder, const Cancel& cancel);

// Makes a folder and those on the way to it, and adds the paths of the new ones to `made`.
Result<os::Folder> make_folders(const ResolvedPath& path, std::vector<ResolvedPath>& made);
// Takes that back, as far as they are empty.
void remove_folders(std::span<const ResolvedPath> made);

}  // namespace adze

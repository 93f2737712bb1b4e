// What has changed in one folder, for all who follow it: search, undo, the sandbox, mentions and language servers. Each
// read first takes in the kernel's notices, so it is never stale and costs what has changed. Thread-safe.
#pragma once

#include <atomic>
#include <thread>

#include "base/turnstile.hpp"
#include "workspace/walk/file_list.hpp"

namespace adze {

class Feed {
  // What each path was when its reader last heard of it.
  using Unread = std::map<std::string, std::optional<ListedItem>>;

 public:
  struct Limits {
    std::size_t least_watched = 500;  // with fewer entries, looking at all of them is as quick
    std::optional<std::size_t> most_watches;
  };
  // Either side is null where nothing is there. They may be equal, for a file that was written and kept its stamp.
  struct Update {
    const std::string& path;
    const ListedItem* before;
    const ListedItem* now;
  };
  // It gets the updates in the order of their paths, and must not use the feed.
  using Visitor = std::function<void(const Update&)>;
  // How far one reader has come. The first read with it gives all that is there.
  class Bookmark {
    friend Feed;
    std::shared_ptr<Unread> unread_;
  };

  Feed(Path root, os::Folder folder, Limits limits);

  // An empty visitor only moves the bookmark.
  Result<> read(Bookmark& bookmark, const Visitor& visit, const Cancel& cancel);
  Result<> read_all(const Visitor& visit, const Cancel& cancel);
  // Watching otherwise starts at the third read, so that a single call does not pay for it.
  void expect_many_reads() { expects_many_ = true; }
  // Looks at everything again in the background, for the few changes that the kernel does not tell.
  void check_soon();

 private:
  void tell_readers(const std::string& path, const ListedItem* before, bool is_gone);

  const Limits limits_;
  std::atomic<bool> expects_many_ = false;
  std::atomic<bool> may_check_ = false;
  Turnstile turnstile_;  // guards the next three
  FileList list_;
  std::vector<std::weak_ptr<Unread>> readers_;
  int reads_ = 0;
  Mutex mutex_;
  std::jthread checker_ GUARDED_BY(mutex_);
};

}  // namespace adze

// Lets later searches of a large tree pass over most files unread, and over most of each large file. It lives in
// memory, and is filled in the background after a search that walked many files. It is never the reason for a stale
// result: each search first reads the feed, and forgets what has changed. Thread-safe.
#pragma once

#include <atomic>
#include <thread>

#include "tools/search/block_reader.hpp"
#include "tools/search/gram_filter.hpp"
#include "workspace/walk/feed.hpp"
#include "workspace/workspace.hpp"

namespace adze {

class SearchIndex {
 public:
  struct Limits {
    std::size_t least_files = 2000;  // that a search must walk before any are summarised
    std::size_t memory = std::size_t{92} << 20;
    Millis delay{200};  // so that a process that ends after one search does no such work
  };
  struct Candidate {
    std::string path;
    std::vector<ByteRange> parts;  // empty for the whole file
  };
  struct Answer {
    std::vector<Candidate> files;
    std::vector<std::string> ignored;  // one at most, which shows that there are some
    std::vector<std::string> unreadable;
  };
  using Covers = std::function<bool(std::string_view path, bool is_folder)>;

  SearchIndex(const Workspace& workspace, Limits limits) : workspace_(workspace), limits_(limits) {}

  // The files in the folder `start` that may hold one of the literals, which are as required_literals() gives them.
  // Nothing where the caller must walk.
  Result<std::optional<Answer>> ask(const std::string& start, std::span<const std::string> literals,
                                    const Covers& covers, const Cancel& cancel);
  // After a walk. Returns at once.
  void note_walk(std::size_t files);
  bool is_busy() const { return busy_; }

 private:
  struct Part {
    ByteRange range;
    GramFilter filter;
  };
  struct Summary {
    GramFilter filter;        // of a small file
    std::vector<Part> parts;  // of a large one

    std::size_t bytes() const;
  };
  struct File {
    std::string path;
    Summary summary;
    std::uint32_t version = 0;
    bool tried = false;  // to summarise it
    bool gone = false;
  };

  Result<> catch_up(const Cancel& cancel);
  void apply(const Feed::Update& update) REQUIRES(mutex_);
  void tidy() REQUIRES(mutex_);
  File* find(std::string_view path) REQUIRES(mutex_);
  void start_builder() REQUIRES(mutex_);
  void summarise_all(const Cancel& cancel);
  Result<Summary> summarise(BlockReader& reader, const std::string& path, const Cancel& cancel) const;

  const Workspace& workspace_;
  const Limits limits_;
  Feed::Bookmark bookmark_;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> busy_ = false;
  Turnstile catching_up_;
  Mutex mutex_;
  std::vector<File> files_ GUARDED_BY(mutex_);  // sorted
  std::vector<File> added_ GUARDED_BY(mutex_);  // by the read that is under way
  bool has_gone_ GUARDED_BY(mutex_) = false;
  std::map<std::string, ListedItem, std::less<>> obstacles_ GUARDED_BY(mutex_);  // what is ignored or unreadable
  std::uint32_t version_ GUARDED_BY(mutex_) = 0;
  std::size_t untried_ GUARDED_BY(mutex_) = 0;
  std::size_t memory_ GUARDED_BY(mutex_) = 0;
  std::jthread builder_ GUARDED_BY(mutex_);  // last, so that it ends first
};

// An index for each folder, made at its first search. Thread-safe.
class SearchIndexes {
 public:
  SearchIndex& of(const Workspace& folder) {
    const Lock lock(mutex_);
    return indexes_.try_emplace(&folder, folder, SearchIndex::Limits()).first->second;
  }

 private:
  Mutex mutex_;
  std::map<const Workspace*, SearchIndex> indexes_ GUARDED_BY(mutex_);
};

}  // namespace adze

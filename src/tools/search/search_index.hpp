// Lets later searches of a large tree pass over most files unread. It lives in memory, and is filled in the background
// after a search that met many files which it did not know. It is never the reason for a stale result: each search
// still walks the tree, and passes over a file only if that has the stamp which it had when it was summarised.
// Thread-safe.
#pragma once

#include <atomic>

#include "base/mutex.hpp"
#include "tools/search/gram_filter.hpp"
#include "workspace/walk/walk.hpp"

namespace adze {

class SearchIndex {
  struct Summary {
    std::size_t key;  // a hash of the path; two paths with one hash do no harm, since their stamps differ
    os::EntryStamp stamp;
    GramFilter filter;
  };
  using SummaryList = std::vector<Summary>;

  // A hash table that never changes, over a list in the order of a walk.
  class Summaries {
   public:
    explicit Summaries(SummaryList list);
    const Summary* find(std::size_t key) const;
    const SummaryList& list() const { return list_; }

   private:
    SummaryList list_;
    std::vector<std::uint32_t> slots_;  // places in the list, counted from 1
  };

 public:
  struct Limits {
    std::size_t least_files = 2000;  // that a search must find unknown before any are summarised
    std::size_t memory = std::size_t{112} << 20;
    Millis delay{200};  // so that a process that ends after one search does no such work
  };

  // One search's view.
  class Query {
   public:
    // Whether the file is sure to hold none of the literals.
    bool rules_out(const WalkEntry& file);

   private:
    friend SearchIndex;
    Query(std::shared_ptr<const Summaries> summaries, std::span<const std::string> literals);
    const Summary* summary_of(const WalkEntry& file);

    // The place in the list that a thread will likely want next, apart from the others' in the processor's cache.
    struct alignas(128) Guess {
      std::size_t place = 0;
    };

    std::shared_ptr<const Summaries> summaries_;
    std::vector<Grams> literals_;
    std::vector<Guess> guesses_{walk_threads()};
    std::atomic<std::size_t> unknown_files_ = 0;
  };

  SearchIndex(const Workspace& workspace, Limits limits) : workspace_(workspace), limits_(limits) {}

  // `literals` as required_literals() gives them.
  Query query(std::span<const std::string> literals) const { return {current(), literals}; }
  // After a search. Returns at once.
  void catch_up(const Query& done, const WalkOptions& walked);
  bool is_busy() const { return busy_; }

 private:
  std::shared_ptr<const Summaries> current() const;
  void publish(SummaryList list);
  Result<std::vector<std::string>> drop_outdated(const WalkOptions& options, const Cancel& cancel);
  void summarise(std::span<const std::string> paths, const Cancel& cancel);

  const Workspace& workspace_;
  const Limits limits_;
  mutable Mutex mutex_;
  std::shared_ptr<const Summaries> summaries_ = std::make_shared<const Summaries>(SummaryList());
  Deadline resting_until_ GUARDED_BY(mutex_);
  std::atomic<bool> busy_ = false;
  std::jthread builder_;  // last, so that it ends first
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

// Keeps a saved copy of each file of a workspace, and tells what differs from one look to the next. After the first, a
// look costs what has changed. Not thread-safe.
#pragma once

#include <set>

#include "workspace/undo/scan.hpp"
#include "workspace/walk/feed.hpp"

namespace adze::undo {

class Tracker {
 public:
  struct Wish {
    bool compares = true;  // else it only saves
    // Asked once the files are listed: since when others may have changed them behind this look's back.
    std::function<std::optional<std::int64_t>()> overtaken_at;
    std::optional<std::int64_t> end_ns;  // what changed after this is `later`
    Need need = Need::routine;
  };
  struct Look {
    std::vector<Change> changes;  // sorted by path
    Manifest updates;             // to what the last look knew; empty for the first
    std::vector<std::string> newly_too_large;
    std::optional<Error> failure;  // why some files were not saved
  };

  // `known` is the workspace as it was at `known_ns`. Ignored files are saved up to `ignored_bytes`, the smallest
  // first.
  Tracker(const Workspace& workspace, Manifest known, std::int64_t known_ns, std::uint64_t ignored_bytes);

  // After a failure the tracker is of no more use.
  Result<Look> look(const Scanner& scanner, const Wish& wish, const Cancel& cancel);
  // Takes in what a file tool has done, so that the next look does not find it again.
  void learn(std::span<const Change> changes);
  void begin_turn() { rewritten_bytes_ = 0; }

  Manifest listing() const { return {known_.begin(), known_.end()}; }
  std::int64_t looked_ns() const { return looked_ns_; }
  // Whether any entry has changed since the last call.
  bool take_whether_changed() { return std::exchange(changed_, false); }

 private:
  struct ByPath {
    using is_transparent = void;
    static std::string_view of(const Entry& entry) { return entry.path; }
    static std::string_view of(std::string_view path) { return path; }
    bool operator()(const auto& one, const auto& other) const { return of(one) < of(other); }
  };

  const Entry* find(std::string_view path) const;
  Entry at(std::string_view path) const;
  void put(Entry entry);
  Result<Manifest> list_news(const Scanner& scanner, const Cancel& cancel);
  std::optional<Entry> entry_for(const Feed::Update& update) const;
  void choose_what_to_save(Manifest& news);

  const Workspace& workspace_;
  const std::uint64_t ignored_limit_;
  std::vector<std::string> own_folders_;  // adze's, and those with checkpoints of their own
  Feed::Bookmark bookmark_;
  std::set<Entry, ByPath> known_;
  std::set<std::string> to_retry_;
  std::int64_t looked_ns_;
  std::uint64_t ignored_bytes_ = 0;
  std::uint64_t rewritten_bytes_ = 0;  // of ignored files that were saved again in this turn
  bool has_looked_ = false;
  bool changed_ = false;
};

}  // namespace adze::undo

// The entries of one folder and all beneath it, kept fresh by the kernel's notices. Not thread-safe: Feed shares it.
//
// It follows no link and never enters `.git`. It enters ignored folders, since credentials and data live there, but not
// those of installed packages.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "os/folder.hpp"
#include "os/folder_watcher.hpp"
#include "workspace/walk/ignore_rules.hpp"

namespace adze {

// How a set of ignore rules sees an entry.
enum class Sight : std::uint8_t {
  shown,
  tracked_only,  // an ignored folder that is entered for the tracked files in it
  hidden,
  beneath_hidden,
};

struct ListedItem {
  os::EntryStamp stamp;  // a folder has only its inode and mode, and what is made anew only its type
  Sight git = Sight::shown;
  Sight search = Sight::shown;
  bool made_anew = false;  // ignored build output or packages, or something in them
  bool inside_made_anew = false;
  bool has_git = false;     // of a folder
  bool unreadable = false;  // a folder that cannot be listed, or an entry that cannot be looked at

  bool is_file() const { return stamp.kind() == os::Listed::Kind::file; }
  bool is_folder() const { return stamp.kind() == os::Listed::Kind::folder; }
  bool is_ignored() const { return git >= Sight::hidden; }
  bool is_searched() const { return search < Sight::hidden; }
  bool operator==(const ListedItem&) const = default;
};

class FileList {
 public:
  // Hears of a path that may have changed, with what it was. It must not use the list.
  using OnChange = std::function<void(const std::string& path, const ListedItem* before, bool is_gone)>;

  FileList(Path root, os::Folder folder, OnChange on_change)
      : root_(std::move(root)), folder_(std::move(folder)), on_change_(std::move(on_change)) {}

  // From the next refresh on, only what the kernel names is looked at again. Where it cannot be asked, all is.
  void start_watching(std::size_t most_watches);
  bool is_watching() const { return watcher_.has_value(); }
  // Has the next refresh look at everything.
  void distrust() { rescan_ = true; }
  Result<> refresh(const Cancel& cancel);

  std::size_t size() const { return slots_.size(); }
  const ListedItem* find(std::string_view path) const;
  // In the order of their paths. The folder's own is empty.
  void for_each(const std::function<void(const std::string&, const ListedItem&)>& visit) const;

 private:
  struct Slot {
    ListedItem item;
    bool settled = false;    // any further change gives it another stamp
    std::uint32_t seen = 0;  // in which refresh
  };
  // Either is nothing beneath a folder that it hides.
  struct Rules {
    std::optional<IgnoreRules> git;
    std::optional<IgnoreRules> search;
    bool differ = false;  // until a `.ignore` file is met, `git` serves for both
    bool made_anew = false;
  };
  struct Entered {
    Rules rules;
    int watch = -1;
  };
  struct Unlisted {
    std::string path;
    ListedItem item;
    Rules rules;
  };

  std::set<std::string> take_notices();
  void add_outdated_rules(std::set<std::string>& paths);
  void look_again(const std::string& path, const Cancel& cancel);
  Unlisted top(const Cancel& cancel);
  void look_at(const std::string& path, int parent, const os::Listed& entry, const Rules& rules);
  void list(Unlisted folder, const Cancel& cancel);
  Rules rules_inside(const Unlisted& folder, int fd, std::span<const os::Listed> entries, const Cancel& cancel);
  void watch(const std::string& path, Entered& entered, int fd, bool names_only);
  void leave(const std::string& folder);
  void note(const std::string& path, const ListedItem& item);
  void drop_unseen(const std::string& path);

  const Path root_;
  const std::string prefix_ = as_folder_path(root_);
  const os::Folder folder_;
  const OnChange on_change_;
  std::map<std::string, Slot, std::less<>> slots_;
  std::map<std::string, Entered, std::less<>> entered_;
  std::map<std::string, std::shared_ptr<const GitRepository>> repositories_;
  // What lies above the folder, and is not watched.
  Path project_;
  FileVersions outer_rules_;
  std::shared_ptr<const GitRepository> outer_repository_;

  std::optional<os::FolderWatcher> watcher_;
  std::size_t most_watches_ = 0;
  std::unordered_map<int, std::string> watched_;
  std::set<std::string> unwatched_;  // folders, and files that have other names, which each refresh looks at
  bool rescan_ = true;

  // Of the refresh that is under way:
  std::uint32_t round_ = 0;
  std::int64_t began_ns_ = 0;
  std::vector<Unlisted> to_list_;
  std::set<std::uint64_t> newly_linked_;  // inodes
};

}  // namespace adze

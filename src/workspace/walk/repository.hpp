// What a git repository adds to the .gitignore files in it: further rules, and tracked files, which no rule hides.
// Thread-safe.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/cancel.hpp"
#include "base/mutex.hpp"
#include "os/files.hpp"
#include "workspace/walk/ignore_file.hpp"

namespace adze {

inline constexpr std::size_t max_ignore_file_bytes = std::size_t{1} << 20;

// In a submodule or a linked worktree, `.git` is a file that names the folder.
Path git_folder_of(const Path& root);
// The git folder that all worktrees of the repository at `root` share.
Path common_git_folder(const Path& root);

// The same for each checkout of one repository, and for no other folder: its main checkout, or its git folder where it
// is bare. A linked worktree counts only if the repository's own list names it, so a forged `.git` file gains nothing.
Path repository_of(const Path& root);
// The roots of all its checkouts that are there.
std::vector<Path> checkouts_of(const Path& root);

// The commit that HEAD is on, read without starting git. Empty when there is none.
std::string head_commit(const Path& root);

// Empty for a detached HEAD. Nothing outside a repository, and where the branch is kept in a reftable.
std::optional<std::string> whole_head_branch(const Path& root);
// Cut short to be shown, and empty in each of those cases.
std::string head_branch(const Path& root);

// Tells whether any of a few files has changed, appeared or gone since it was added.
class FileVersions {
 public:
  void add(const Path& file);
  bool are_outdated() const;

 private:
  std::vector<std::pair<Path, std::filesystem::file_time_type>> times_;
  bool unsure_ = false;  // one was so new that it could change again and keep its time
};

class GitRepository {
 public:
  // A `root` that has no `.git` tracks nothing, and has the user's own rules alone. Unless it is to be `exact`, it
  // starts no git and takes no file for tracked.
  GitRepository(const Path& root, bool exact, const Cancel& cancel);

  // Paths are relative to the root.
  // By .git/info/exclude and core.excludesFile.
  bool excludes(std::string_view path, bool is_folder) const { return rules_.ignores(path, is_folder).value_or(false); }
  bool tracks(std::string_view path) const;
  bool tracks_inside(std::string_view folder) const;
  // Whether a new one might answer differently.
  bool is_outdated() const;

 private:
  // Sorted. Read on first use, which a tree without ignored files never comes to.
  const std::vector<std::string>& tracked() const;

  Path git_folder_;
  bool exact_;
  FileVersions sources_;
  IgnoreFile rules_;
  mutable std::once_flag index_read_;
  mutable std::vector<std::string> tracked_;
  mutable Mutex mutex_;
  mutable std::optional<FileVersions> index_ GUARDED_BY(mutex_);
};

}  // namespace adze

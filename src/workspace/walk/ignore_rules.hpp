// All the rules that hold in one folder. A value is cheap to copy, never changes, and may be shared between threads.
#pragma once

#include <memory>
#include <span>

#include "os/listing.hpp"
#include "workspace/walk/repository.hpp"

namespace adze {

enum class Ignoring : std::uint8_t {
  nothing,
  as_git,       // leaves what `git ls-files --cached --others --exclude-standard` lists
  as_search,    // the same, but `.ignore` files have the last word
  at_a_glance,  // nearly as_git, without starting git or reading its index: it may leave out a tracked file
};

// Paths are absolute here, since rules also come from above the workspace. A folder's path ends in `/`.
class IgnoreRules {
 public:
  explicit IgnoreRules(Ignoring ignoring) : ignoring_(ignoring) {}

  // Adds what a folder holds. `.git` starts a repository, in which the git rules from outside no longer hold.
  IgnoreRules entering(const std::string& folder, int fd, std::span<const os::Listed> entries,
                       const Cancel& cancel) const;

  // The rules to go on with in an entry of that folder, or nothing when the entry is left out.
  std::optional<IgnoreRules> for_folder(std::string_view path) const;
  bool hides_file(std::string_view path) const;
  // Also true of a folder that is entered only for the tracked files in it.
  bool hides_all_untracked() const { return only_tracked_; }

 private:
  struct Layer {
    IgnoreFile file;
    std::size_t folder_size;  // of its folder's path
    std::shared_ptr<const Layer> outer;
  };

  static std::optional<bool> verdict_of(const Layer* layer, std::string_view path, bool is_folder);
  bool git_ignores(std::string_view path, bool is_folder) const;

  Ignoring ignoring_;
  std::shared_ptr<const Layer> dot_ignore_;
  std::shared_ptr<const Layer> gitignore_;
  std::shared_ptr<const GitRepository> repository_;
  std::size_t repository_size_ = 0;  // of its root's path
  bool only_tracked_ = false;
};

}  // namespace adze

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

inline std::string as_folder_path(std::string path) {
  return path.ends_with('/') ? std::move(path) : std::move(path) + '/';
}

// Paths are absolute here, since rules also come from above the workspace. A folder's path ends in `/`.
class IgnoreRules {
 public:
  explicit IgnoreRules(Ignoring ignoring) : ignoring_(ignoring) {}
  // Those that the folders above `start` bring with them, up to the root of the workspace's repository.
  static IgnoreRules above(const Path& workspace, const std::string& start, Ignoring ignoring, const Cancel& cancel);

  // Adds what a folder holds. `.git` starts a repository, in which the git rules from outside no longer hold.
  // `known` is that repository, where the caller has kept it.
  IgnoreRules entering(const std::string& folder, int fd, std::span<const os::Listed> entries, const Cancel& cancel,
                       std::shared_ptr<const GitRepository> known = nullptr) const;
  // Turns the rules of a folder that has been entered as git does into those of a search.
  IgnoreRules with_dot_ignore(const std::string& folder, int fd) const;
  // The rules to go on with in an entry of that folder, or nothing when the entry is left out.
  std::optional<IgnoreRules> for_folder(std::string_view path) const;
  bool hides_file(std::string_view path) const;
  // Also true of a folder that is entered only for the tracked files in it.
  bool hides_all_untracked() const { return only_tracked_; }
  bool has_dot_ignore() const { return dot_ignore_ != nullptr; }
  const std::shared_ptr<const GitRepository>& repository() const { return repository_; }

 private:
  struct Layer {
    IgnoreFile file;
    std::size_t folder_size;  // of its folder's path
    std::shared_ptr<const Layer> outer;
  };

  static void add_layer(std::shared_ptr<const Layer>& top, const std::string& folder, int fd, const char* name);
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

// All the folders that an agent works in: its workspace, and those that the user added. Thread-safe.
#pragma once

#include <deque>

#include "base/mutex.hpp"
#include "workspace/workspace.hpp"

namespace adze {

class FolderSet {
 public:
  struct Added {
    Path root;
    Access access = Access::read;
    const Workspace* folder = nullptr;  // null where it lies in a writable folder, which then serves for it
  };
  // Gives a folder its protection and its fences, before any path in it is judged.
  using SetUp = std::function<Result<>(Workspace& folder)>;
  enum class Names : std::uint8_t { relative, absolute };

  explicit FolderSet(Workspace main) : main_(std::move(main)) {}

  // A folder stays for as long as the set, so its address can be kept.
  Result<> add(const Path& root, Access access, Names names, const SetUp& set_up);

  const Workspace& main() const { return main_; }
  std::vector<Added> added() const;
  // The main one first.
  std::vector<const Workspace*> writable() const;
  // The deepest folder that holds a real path; null when none does.
  const Workspace* holder_of(const Path& real) const;

  // Judges a path as a model gave it. One that is absolute, or leaves the workspace, must end in an added folder.
  Result<ResolvedPath> resolve(std::string_view path, Access access) const;
  // The inverse of ResolvedPath::name().
  ResolvedPath locate(std::string_view name) const;

 private:
  const Workspace main_;

  mutable Mutex mutex_;
  std::deque<Workspace> others_ GUARDED_BY(mutex_);
  std::vector<Added> added_ GUARDED_BY(mutex_);
};

}  // namespace adze

// The files that make up a checkout's state in a git folder. No link is followed and no pipe is read, since a command
// may have written the folder, and may still be writing.
#pragma once

#include <map>

#include "os/folder.hpp"
#include "os/listing.hpp"

namespace adze {

// By their paths in the git folder.
using GitStamps = std::map<std::string, os::EntryStamp>;
// From a name to an object's id, or to `ref: NAME`. HEAD is one of them.
using GitRefs = std::map<std::string, std::string>;

inline constexpr const char* stash_log = "logs/refs/stash";

bool is_object_id(std::string_view text);
// Whether it only serves a bisect or a rebase. Such a ref stays on the side that made it.
bool is_working_ref(std::string_view name);
// Whether it is part of a merge, a rebase or the like that is under way.
bool is_operation_state(std::string_view name);
// Whether such a file can make no later git run a program.
bool is_harmless_state(std::string_view name, std::string_view content);

// The commits that a later git would check out or apply because of that file, one a line.
std::string commits_in_state(std::string_view name, std::string_view content);

// A line of a reflog.
struct LogEntry {
  std::string id;
  std::string message;
  bool operator==(const LogEntry&) const = default;
};
// Oldest first. A line that is no entry is passed over.
std::vector<LogEntry> entries_of(std::string_view log);

class GitFiles {
 public:
  // The two differ for a linked worktree.
  static Result<GitFiles> open(const Path& own, const Path& common);

  GitStamps stamps() const;
  GitRefs refs(const GitStamps& stamps) const;
  // Of the files in `objects` that hold objects.
  std::vector<std::string> object_files() const;

  std::optional<os::EntryStamp> stamp(const std::string& name) const;
  Result<os::Fd> open_file(const std::string& name) const;
  Result<std::string> read(const std::string& name) const;
  // Both put the whole file in place in one step.
  Result<> write(const std::string& name, std::string_view content, std::uint32_t permissions = 0644) const;
  // It keeps its time, by which git tells whether an index can be trusted.
  Result<> copy_from(const GitFiles& other, const std::string& name) const;
  // With the folder of an operation's state, once that is empty.
  void remove(const std::string& name) const;

 private:
  GitFiles(os::Folder own, os::Folder common) : own_(std::move(own)), common_(std::move(common)) {}

  const os::Folder& holder_of(std::string_view name) const;
  void add_stamps(const std::string& folder, GitStamps& stamps) const;
  Result<> replace(const std::string& name, std::uint32_t permissions, const std::function<Result<>(int)>& fill) const;

  os::Folder own_;
  os::Folder common_;
};

}  // namespace adze

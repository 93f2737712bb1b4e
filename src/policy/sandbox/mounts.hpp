// The file system as a sandboxed command sees it. Only what exists is bound, so no mount point is left behind.
#pragma once

#include <map>

#include "base/cancel.hpp"
#include "policy/sandbox/sensitive.hpp"
#include "workspace/workspace.hpp"

namespace adze {

// Paths are absolute and free of links. A deeper one wins over the folders above it.
class Mounts {
 public:
  // All is read-only, but for /run and /var/tmp, which start empty, and /tmp, which is `temporary`.
  explicit Mounts(const Path& temporary);

  void allow_writes(const Path& path);
  void forbid_writes(const Path& path);
  void hide(const Path& path);
  // Shows `source` at `path`, in the place of whatever was to be mounted there or below it.
  void bind(const Path& source, const Path& path, bool writable);
  // Read-only, where a private folder would cover it.
  void reveal(const Path& path);
  // Keeps a command from carrying `path` to a name that the next command's sandbox does not guard.
  void pin(const Path& path);

  // Read-only, also under any other name that a command could give it.
  void freeze(const Path& path);
  // Makes each `.git`, settings and what a rule keeps from edits read-only. Hides credentials that git does not track,
  // and what a rule keeps from reads.
  // Gives the roots of the repositories that it found inside.
  Result<std::vector<Path>> guard(SensitivePaths& sensitive, const Cancel& cancel);

  bool can_write(const Path& path) const { return kind_at(path) == Kind::writable; }
  bool can_read(const Path& path) const { return can_write(path) || kind_at(path) == Kind::read_only; }
  std::vector<Path> hidden() const;

  // For bubblewrap.
  std::vector<std::string> arguments() const;

 private:
  enum class Kind : std::uint8_t {
    read_only,
    writable,
    hidden_file,
    hidden_folder,
    temporary,
    empty,
    devices,
    processes
  };

  // Of the nearest mount at or above it.
  Kind kind_at(Path path) const;
  void guard_repository(const Path& root);

  Path temporary_;
  std::map<Path, Path> sources_;  // where they are not the paths themselves
  std::map<Path, Kind> mounts_;   // a folder sorts before what it holds
};

}  // namespace adze

// Looks at single paths of the workspace, and saves their contents. Thread-safe.
#pragma once

#include <optional>

#include "os/listing.hpp"
#include "workspace/undo/contents.hpp"
#include "workspace/workspace.hpp"

namespace adze::undo {

// What a restore writes before it renames. No checkpoint holds it.
inline const std::string staged_name = ".adze-undo-staged";

// Without a digest.
Entry stamped_entry(std::string_view path, const os::EntryStamp& stamp, std::uint64_t size_limit = max_file_bytes);
// By which a file without a saved copy is known under another name.
inline State as_moved(const Entry& entry) { return {Kind::moved, 0, entry.state.size, {entry.identity, 0}}; }

class Scanner {
 public:
  Scanner(const Workspace& workspace, const Contents& contents) : workspace_(workspace), contents_(contents) {}

  // Fills in the digest of each entry that is not settled. A file that cannot be saved, is no longer as listed or is
  // cancelled becomes `unsaved`. Gives the first failure that was the store's.
  std::optional<Error> save(Manifest& entries, const Cancel& cancel, Need need) const;
  // Saves a path that a tool names, ignored or not, with the folders above it and all that is in it.
  Result<Manifest> save_named(const std::string& path, const Cancel& cancel) const;
  // Saves one path as it is now.
  Entry examine(const std::string& path, std::uint64_t size_limit = max_file_bytes) const;
  // The same without saving it.
  Entry look_at(const std::string& path, std::uint64_t size_limit = max_file_bytes) const;
  // Whether the file was surely made before then, under whatever name.
  bool is_older_than(const std::string& path, std::int64_t time_ns) const;

 private:
  Result<> add_contents(Manifest& entries, const Cancel& cancel) const;
  Result<> save_one(Entry& entry, Need need) const;

  const Workspace& workspace_;
  const Contents& contents_;
};

// Why a checkpoint could not save all that is in this folder; nothing when it could.
Result<std::optional<std::string>> why_not_saved(const Workspace& workspace, const std::string& folder,
                                                 const Cancel& cancel);

}  // namespace adze::undo

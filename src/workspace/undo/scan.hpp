// Reading the workspace into a manifest. It takes two steps, a quick listing and then the saving of contents, so that
// the listing is true even when commands start before the saving ends. Thread-safe.
#pragma once

#include <optional>

#include "workspace/undo/contents.hpp"
#include "workspace/undo/undo.hpp"

namespace adze::undo {

// What a restore writes before it renames. No checkpoint holds it.
inline const std::string staged_name = ".adze-undo-staged";

// Whether a file of this change time might still change, after `time_ns`, without getting another.
bool is_racy(std::int64_t changed_ns, std::int64_t time_ns);

struct Listing {
  Manifest entries;  // without digests
  bool over_limit = false;
  std::optional<Error> failure;  // why some of them became `unsaved`, once they are saved
};

class Scanner {
 public:
  Scanner(const Workspace& workspace, const Contents& contents, std::size_t file_limit = max_files);

  // All that git would not ignore. `in_order` is slower, and past the limit it picks the same files each time.
  Result<Listing> list(bool in_order, const Cancel& cancel) const;
  // Fills in the digests, from `earlier` where it is settled and has the same stamp. A file that cannot be saved, is no
  // longer as listed or is cancelled becomes `unsaved`. Gives the first failure that was the store's.
  std::optional<Error> save(Manifest& entries, const Manifest& earlier, const Cancel& cancel,
                            Need need = Need::routine) const;

  // Saves a path that a tool names, ignored or not, with the folders above it and all that is in it.
  Result<Manifest> save_named(const std::string& path, const Cancel& cancel) const;
  // Saves one path as it is now.
  Entry examine(const std::string& path, std::uint64_t size_limit = max_file_bytes) const;
  // The same without saving it.
  Entry look_at(const std::string& path, std::uint64_t size_limit = max_file_bytes) const;
  // Whether the file was surely made before then, under whatever name.
  bool is_older_than(const std::string& path, std::int64_t time_ns) const;

 private:
  Result<Listing> list_from(const std::string& start, bool in_order, const Cancel& cancel) const;
  Result<> save_one(Entry& entry, Need need) const;
  bool is_own(std::string_view path) const;

  const Workspace& workspace_;
  const Contents& contents_;
  std::size_t file_limit_;
  std::vector<std::string> own_folders_;  // adze's, and those with checkpoints of their own
};

}  // namespace adze::undo

// A file of the workspace, opened, and as it was at one moment.
#pragma once

#include <optional>

#include "os/listing.hpp"
#include "workspace/workspace.hpp"

namespace adze {

// The most that is held in memory, and so the most that can be edited.
inline constexpr std::size_t max_edited_bytes = std::size_t{64} << 20;

Result<os::Folder> open_parent(const ResolvedPath& path);

// Of the entry itself, also when it is a link.
Result<os::EntryStamp> stamp_path(const ResolvedPath& path);

struct OpenFile {
  os::Fd fd;
  os::EntryStamp stamp;
};
// `not_text` for all but a regular file, which is known before it is opened; `not_found` names the nearest names.
Result<OpenFile> open_file(const ResolvedPath& path);

struct Snapshot {
  os::EntryStamp stamp;
  std::string bytes;  // only the start of a file over `max_edited_bytes`

  bool whole() const { return stamp.size <= max_edited_bytes; }
};
Result<Snapshot> take_snapshot(const OpenFile& file);
// Nothing when there is no such file.
Result<std::optional<Snapshot>> snapshot_if_present(const ResolvedPath& path);

// Equal for equal content; for a file too large to edit, equal while its stamp is. Memory does not grow with the file.
Result<std::string> fingerprint(const OpenFile& file);
std::string fingerprint(const Snapshot& snapshot);
std::string fingerprint(std::string_view bytes);

}  // namespace adze

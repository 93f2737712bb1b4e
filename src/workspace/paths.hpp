// Questions about paths.
#pragma once

#include "os/files.hpp"

namespace adze {

// With links resolved as far as it exists, and no `/` at its end. `path` is absolute.
Path real_path(const Path& path);
// By their names alone. A folder is within itself.
bool is_within(const Path& path, const Path& folder);

// The same for two plain relative paths, of which the empty one holds all.
inline bool is_at_or_beneath(std::string_view path, std::string_view folder) {
  return folder.empty() || (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}
// The root of the git repository that holds `folder`, or else `folder`.
Path project_root(const Path& folder);

}  // namespace adze

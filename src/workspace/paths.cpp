#include "workspace/paths.hpp"

#include <algorithm>

namespace adze {

Path real_path(const Path& path) {
  std::error_code error;
  Path real = std::filesystem::weakly_canonical(path, error);
  if (error) real = path.lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

bool is_within(const Path& path, const Path& folder) { return std::ranges::mismatch(folder, path).in1 == folder.end(); }

Path project_root(const Path& folder) {
  for (Path up = folder; up.has_relative_path(); up = up.parent_path()) {
    if (os::exists(up / ".git")) return up;
  }
  return folder;
}

}  // namespace adze

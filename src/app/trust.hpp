// A cloned repository's settings take effect only once the user has trusted them, exactly as they are.
#pragma once

#include <map>

#include "os/files.hpp"

namespace adze {

inline constexpr std::size_t max_settings_bytes = std::size_t{1} << 20;

// Read once, so that the bytes that were found trusted are the bytes that are used.
struct ProjectFiles {
  Path workspace;
  std::vector<std::pair<Path, std::string>> contents;  // those that exist; the repository's before the workspace's
  bool trusted = false;
};

Result<ProjectFiles> read_project_files(const Path& workspace);
// Whether that file was trusted with this content, here or in another checkout of the same repository.
bool is_trusted(const Path& file, std::string_view content);
// The same, for the file as it is on the disk.
bool is_trusted(const Path& file);
// It stands for the project's code, which some language servers run. No such file exists; it is trusted as an empty
// one.
Path code_trust_mark(const Path& workspace);
Result<> trust(std::span<const std::pair<Path, std::string>> files);

}  // namespace adze

// The Markdown files of a set-up: instructions, rules, commands and agents. What they hold goes to a model, so a link
// or an import in a cloned repository must not lead to the user's other files.
#pragma once

#include "workspace/workspace.hpp"

namespace adze {

inline constexpr std::size_t max_setup_bytes = std::size_t{256} << 10;

// As any editor saves it. With `project`, the file must lie in that, and be one that the model may read; without, it is
// the user's own, and must only not be named like a credential.
Result<std::string> read_setup_file(const Path& file, const Workspace* project, std::size_t limit = max_setup_bytes);

// All beneath `folder` with that extension in any letter case, also through links. Sorted, and at most 2,000.
std::vector<Path> find_setup_files(const Path& folder, std::string_view extension);

// Each `@path` that stands outside code, without its `@`. At most 200.
std::vector<std::string> imports_in(std::string_view markdown);

}  // namespace adze

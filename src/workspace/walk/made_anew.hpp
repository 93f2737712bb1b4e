// What a build or a package manager makes anew, so that its loss is no loss.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.hpp"

namespace adze {

inline bool holds_packages(std::string_view name) {
  return name == "node_modules" || name == "site-packages" || name == "dist-packages";
}

// It counts only for a path that git ignores.
inline bool is_made_anew(std::string_view path) {
  static constexpr auto folders =
      std::to_array<std::string_view>({"target", "build", "dist", ".venv", "venv", "__pycache__", ".cache",
                                       ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".gradle", ".next"});
  static constexpr auto endings = std::to_array<std::string_view>({".o", ".pyc", ".class"});
  return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); }) ||
         std::ranges::any_of(split(path, '/'),
                             [](auto name) { return holds_packages(name) || std::ranges::count(folders, name) > 0; });
}

}  // namespace adze

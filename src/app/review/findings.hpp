// What a review found, and its forms for people and programs.
#pragma once

#include <span>
#include "base/json.hpp"
#include "os/files.hpp"

namespace adze::review {

// In rising order.
inline const std::vector<std::string> severities = {"low", "medium", "high"};

struct Finding {
  std::string path;  // relative to the workspace
  std::int64_t line = 0;
  std::string severity;
  std::string title;
  std::string body;

  bool reaches(const std::string& least) const {
    return std::ranges::find(severities, severity) >= std::ranges::find(severities, least);
  }
  bool operator==(const Finding&) const = default;
};

std::string as_text(std::span<const Finding> findings);
Json as_json(std::span<const Finding> findings);
// SARIF 2.1.0. Its paths start at the repository's root, where code hosts look for them.
Json as_sarif(std::span<const Finding> findings, const Path& workspace);

}  // namespace adze::review

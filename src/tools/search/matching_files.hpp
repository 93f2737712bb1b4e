// The first half of a grep: which files match, and how often.
#pragma once

#include "tools/search/line_matcher.hpp"
#include "tools/search/scope.hpp"
#include "tools/search/search_index.hpp"

namespace adze {

struct MatchingFile {
  ResolvedPath path;
  std::uint64_t count = 0;
  std::vector<std::uint64_t> lines;  // their numbers, in a search for definitions alone
};

struct MatchingFiles {
  std::vector<MatchingFile> files;  // in no order
  LeftOut left_out;
};

// Both add to `found`.

// Stops counting in a file at `enough` lines.
Result<> files_with_lines(const SearchScope& scope, SearchIndexes& indexes, const LineMatcher& matcher,
                          std::uint64_t enough, MatchingFiles& found, const Cancel& cancel);

// The lines that declare a name which `names` matches.
Result<> files_with_definitions(const SearchScope& scope, SearchIndexes& indexes, const LineMatcher& names,
                                MatchingFiles& found, const Cancel& cancel);

}  // namespace adze

// Unified diffs for people and models to read. Time grows with the texts' size, never with its square.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace adze {

// Lines of the new text, counted from 1. Where lines were only removed, `count` is 0 and `first` the line that follows.
struct LineRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

struct ShownDiff {
  std::string text;                // valid UTF-8, without CRs; empty when nothing differs
  bool complete = true;            // no line was cut or left out
  std::vector<LineRange> changed;  // one for each hunk
};

// After `max_lines` lines of hunks a last line says that there is more. Very long lines are cut around their change.
ShownDiff shown_diff(std::string_view before, std::string_view after, std::string_view name, std::size_t max_lines);

inline std::string unified_diff(std::string_view before, std::string_view after, std::string_view name,
                                std::size_t max_lines) {
  return shown_diff(before, after, name, max_lines).text;
}

}  // namespace adze

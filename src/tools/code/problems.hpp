// Errors in source files, and which of them a change brought in. Pure functions.
#pragma once

#include <map>
#include "core/tool.hpp"

namespace adze::code {

struct Problem {
  std::size_t line = 0;  // from 1
  std::string message;
};

// The errors of exactly that text.
struct FileErrors {
  std::string text;
  std::vector<Problem> problems;
};

// By the names of their files.
using ErrorsByFile = std::map<std::string, FileErrors>;

// Those that were there before are left out, also when their lines have moved or were touched.
std::vector<Problem> new_problems(const FileErrors& before, const FileErrors& after);

// Adds at most `most` of them, as lines of the text and as `data.diagnostics`.
void add_problems(ToolResult& result, const ErrorsByFile& errors, std::size_t most);

}  // namespace adze::code

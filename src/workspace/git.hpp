// Runs git for adze's own purposes, without a repository's hooks or its file system monitor.
#pragma once

#include "os/run.hpp"

namespace adze {

struct GitCall {
  Path folder;
  std::vector<std::string> words;
  std::string_view input;
  os::Variables environment;
  std::vector<int> more_descriptors;  // its 3, 4 and so on
};

// Gives what it printed. The error has git's own words.
Result<std::string> run_git(const GitCall& call, const Cancel& cancel);
// The same, for one line.
Result<std::string> ask_git(const Path& folder, std::vector<std::string> words, const Cancel& cancel);

}  // namespace adze

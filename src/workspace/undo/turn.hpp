// A turn as people and other folders know it.
#pragma once

#include <string>
#include <vector>

#include "os/files.hpp"

namespace adze::undo {

struct StepSummary {
  std::string title;
  std::vector<std::string> paths;
};

// A turn that changed files.
struct Turn {
  std::int64_t id = 0;
  std::int64_t time = 0;  // seconds since 1970
  std::string session;
  std::string prompt_id;  // the log entry of the last prompt before its first change; empty when there was none
  std::string title;      // the start of that prompt, or the first tool's name
  std::size_t paths = 0;  // how many it changed
  std::string state;      // "done", "undone", "killed" or "running"
  std::vector<StepSummary> steps;  // that are in force, the oldest first
};

// A turn has a record in the store of each of its folders.
struct Link {
  std::string key;           // which these records share
  std::vector<Path> others;  // for the workspace's record: the added folders
};

}  // namespace adze::undo

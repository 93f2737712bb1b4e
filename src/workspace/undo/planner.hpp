// Works out where each path ends up when records are taken back one after another.
#pragma once

#include <map>
#include <set>

#include "workspace/undo/store.hpp"

namespace adze::undo {

// By path.
using Reasons = std::map<std::string, std::string>;

class Planner {
 public:
  Planner(const Workspace& workspace, const Contents& contents) : scanner_(workspace, contents) {}

  // The changes of one record. `was_interrupted` says that a path may be anywhere between its two sides.
  // `history` is for `last_copies_among`.
  Result<> take_back(std::span<const Change> changes, const std::vector<const Step*>& history, bool was_interrupted,
                     const Cancel& cancel);

  struct Route {
    std::vector<Change> steps;  // from the present state, sorted by path
    Reasons left_alone;
  };
  Route finish() &&;

 private:
  void check_present(const Change& change, bool was_interrupted);
  void keep_last_copy(const std::string& path, std::string why);
  void keep_stranded(std::span<const Change> changes);

  Scanner scanner_;
  std::map<std::string, Change> steps_;
  Reasons left_alone_;
  std::set<std::string> kept_folders_;  // they hold a last copy
};

}  // namespace adze::undo

// Holds rules against the effects of one call.
#pragma once

#include "core/toolbox.hpp"
#include "policy/rule.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

class RuleMatch {
 public:
  // `tools` tells what an alias stands for, and `folders` where the paths of the effects lie.
  RuleMatch(std::string_view tool, const Effects& effects, const Toolbox& tools, const FolderSet& folders)
      : tool_(tool), effects_(effects), tools_(tools), folders_(folders) {}

  // For a rule that denies or asks: whether any part of the call fits.
  bool is_caught_by(const Rule& rule) const;
  // For grants, which must cover all of the call. Gives the rules that it still lacks: none when it is granted, and
  // nothing when no rule of its commands could cover it.
  std::optional<std::vector<std::string>> missing_among(std::vector<Rule> granted) const;
  // Whether it would change something in that file or folder.
  bool changes(const Path& place) const;

 private:
  bool names_tool(const Rule& rule) const;
  bool edits_files() const { return effects_.tier == Tier::write && !effects_.writes.empty(); }
  std::vector<Path> paths(Access access) const;
  bool grants_paths(std::span<const Rule> granted) const;
  std::optional<std::vector<std::string>> missing_for_command(std::vector<Rule> granted) const;

  std::string_view tool_;
  const Effects& effects_;
  const Toolbox& tools_;
  const FolderSet& folders_;
};

// What these rules mean for the walks of one folder, and for its sandbox. The folder stands in for `original`, which
// differs from its root in an isolated worker's copy.
Fences fences_for(const Path& original, std::span<const Rule> denied, std::span<const Rule> asked);

}  // namespace adze

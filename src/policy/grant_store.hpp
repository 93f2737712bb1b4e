// The grants that a person gave for good in one repository, or in one folder that is none. They lie outside it, so
// that no repository brings its own. Safe for several threads and several adze at once.
#pragma once

#include "policy/rule.hpp"

namespace adze {

class GrantStore {
 public:
  explicit GrantStore(const Path& workspace);

  // Where new grants go.
  Path file() const;
  // As they are now. A file that is damaged or from a later adze is an error, and is never replaced.
  Result<std::vector<Rule>> load() const;
  Result<> add(const Rule& rule) const;
  Result<> remove(const Rule& rule) const;

 private:
  // The repository, and then the workspace if that differs: version 0.1 kept grants for each workspace.
  std::vector<Path> owners_;
};

}  // namespace adze

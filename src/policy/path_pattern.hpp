// The glob of a rule: gitignore's syntax, from a base folder. Cheap to copy, and thread-safe.
#pragma once

#include <memory>

#include "base/result.hpp"
#include "os/files.hpp"

namespace adze {

class IgnoreFile;

class PathPattern {
 public:
  // `./x` is anchored at `project`, `~/x` at home, `//x` at the root, and `/x` at `owner`.
  static Result<PathPattern> parse(std::string_view glob, const Path& project, const Path& owner);

  // Both take an absolute path, and are true of all that lies in a folder which matches.
  bool grants(std::string_view path) const { return matches(*exact_, base_, path); }
  // It errs towards matching. `dir/**` holds at any depth and for the folder itself, and a glob that is not anchored
  // also holds in `folder`, the one of the agent's folders that has the path.
  bool denies(std::string_view path, const Path& folder = {}) const;

 private:
  static bool matches(const IgnoreFile& rules, const Path& base, std::string_view path);

  Path base_;
  bool floating_ = false;
  std::shared_ptr<const IgnoreFile> exact_;
  std::shared_ptr<const IgnoreFile> wide_;
};

}  // namespace adze

// The tools of one agent, in the order of their registration. Thread-safe.
#pragma once

#include <map>
#include <memory>

#include "base/mutex.hpp"
#include "core/profile.hpp"
#include "core/tool.hpp"

namespace adze {

class Toolbox {
 public:
  using Tools = std::vector<std::shared_ptr<const Tool>>;

  // Replaces a tool of the same name.
  void add(Tool tool);
  // For a tool that is switched off or lacks something: `how` tells how to get it.
  void add_absent(const std::string& name, std::string how);
  // Drops all other tools, and loads these from the start.
  Result<> keep_only(const std::vector<std::string>& names);
  // For a very small model, which fills in every argument that it is told of. Makes the tools with essentials brief,
  // and drops the others unless `keep_others`.
  void make_brief(bool keep_others);
  // For a worker: keeps the tools that its parent has, loaded as they are there, and borrows those that it lacks.
  void follow(const Toolbox& parent);
  // Drops the tools that the profile does not have, and refuses them from now on.
  void restrict_to(const Profile& profile);
  // Destroys the tools, and with them whatever they still run.
  void clear();

  // By name or alias; `unknown_tool` says what to do instead.
  Result<std::shared_ptr<const Tool>> find(std::string_view name) const;
  Tools all() const;
  // With those that are absent.
  std::vector<std::string> known_names() const;

 private:
  mutable Mutex mutex_;
  Tools tools_ GUARDED_BY(mutex_);
  std::function<bool(const Tool&)> admits_ GUARDED_BY(mutex_);
  std::map<std::string, std::string, std::less<>> absent_ GUARDED_BY(mutex_);
};

}  // namespace adze

// The environment: its variables, the user's folders, and what children get of it. Thread-safe.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.hpp"
#include "os/files.hpp"

namespace adze::os {

using Variables = std::map<std::string, std::string>;

// An empty variable counts as unset.
std::optional<std::string> variable(const std::string& name);

Path home_folder();
// adze's own folders under the XDG ones. They may not exist yet.
Path config_folder();
Path data_folder();
Path cache_folder();
// The file that this process runs.
Path own_program();
// Expands a leading `~/`.
Path expand_home(std::string_view path);

// How the variables of one session's commands, hooks and servers differ from adze's own.
class SessionEnvironment {
 public:
  // `withheld` names the variables that hold its keys. A server's entry may still ask for one of the `nameable`.
  void set(std::vector<std::string> withheld, std::vector<std::string> nameable, Variables added);
  void add(const Variables& more);
  std::vector<std::string> withheld() const;
  bool may_be_named(std::string_view name) const;
  void apply(Variables& variables) const;

 private:
  mutable Mutex mutex_;
  std::vector<std::string> withheld_ GUARDED_BY(mutex_);
  std::vector<std::string> nameable_ GUARDED_BY(mutex_);
  Variables added_ GUARDED_BY(mutex_);
};

// What a child gets, with `changes` on top. A null `session` is for adze's own helpers, such as ctags and git: they get
// no variable that is named like a key, and none that would point git at another repository.
Variables child_environment(const Variables& changes, const SessionEnvironment* session);

// Looks on `search_path`, by default adze's own PATH. Relative folders on it are passed over, so that a cloned
// repository cannot stand in for a program that adze runs by itself.
std::optional<Path> find_program(std::string_view name, std::optional<std::string> search_path = {});

}  // namespace adze::os

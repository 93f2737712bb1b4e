// The folder that an agent works in, and the rules for paths inside it. Thread-safe.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/effects.hpp"
#include "os/folder.hpp"
#include "workspace/paths.hpp"
#include "workspace/protection.hpp"

namespace adze {

enum class Access : std::uint8_t { read, write };

class Feed;
class Workspace;

// A path that has been judged: the folder that holds it, and the way from there.
struct ResolvedPath {
  const Workspace* folder = nullptr;
  std::string beneath;  // free of links, and empty for the folder itself; it need not exist
  std::string spelled;  // its name as the caller wrote it, where a link made that another one

  // As results and effects give it: relative to the agent's main folder, as in `../lib/a.py`.
  std::string name() const;
  // The name for a message, which a model can pass back.
  std::string shown() const;
  Path absolute() const;
  ResolvedPath parent() const { return {folder, Path(beneath).parent_path()}; }
  std::string last_name() const { return Path(beneath).filename(); }
  bool operator==(const ResolvedPath& other) const { return folder == other.folder && beneath == other.beneath; }
};

// Where a path leads, and by which links. All are absolute.
struct FollowedPath {
  Path real;
  std::vector<Path> links;
  bool stayed_inside = true;  // it was relative, and no step left the folder in which it began
};

// What the user's rules say of the paths in one folder. Each test is empty where there is no such rule.
struct Fences {
  using Test = std::function<bool(std::string_view beneath)>;
  Test unreadable;
  Test unsearchable;  // also true where a read needs approval, since a search cannot ask for each file
  Test unwritable;
};

class Workspace {
 public:
  // For a folder beside an agent's main one.
  struct Placing {
    std::optional<Path> named_from;  // names are relative to this, or absolute where it is empty
    std::vector<std::string> inner;  // the agent's other folders inside this one, which searches and checkpoints skip
  };

  static Result<Workspace> open(const Path& root, Placing placing = {});

  // Absolute, and free of links.
  const Path& root() const { return root_; }
  const os::Folder& folder() const { return folder_; }
  Feed& feed() const { return *feed_; }
  const std::vector<std::string>& inner_folders() const { return placing_.inner; }
  bool is_in_inner_folder(std::string_view beneath) const;

  // Judges a path as a model gave it, which must stay inside this folder. Open the result through `folder()`, which
  // follows no link that was swapped in since.
  Result<ResolvedPath> resolve(std::string_view path, Access access) const;
  // The two halves of that. `follow` starts here, and `admit` takes a path that has ended here.
  Result<FollowedPath> follow(std::string_view path) const;
  Result<ResolvedPath> admit(const FollowedPath& followed, std::string_view path, Access access) const;
  // For a path that needs no judging, such as one from a walk.
  ResolvedPath at(std::string beneath) const { return {this, std::move(beneath)}; }
  std::string name_of(std::string_view beneath) const;

  // Whether that path names a credential file, by its name alone. Quick enough to ask of each file in a search.
  bool is_protected(std::string_view relative) const { return protection_.covers(relative); }
  // Whether searches and listings leave it out: it is protected, or a rule keeps the model from reading it.
  bool is_hidden(std::string_view relative) const {
    return is_protected(relative) || (fences_.unsearchable && fences_.unsearchable(relative));
  }
  const Fences& fences() const { return fences_; }

  // These two are not thread-safe: call them before the folder is shared.
  void set_protection(Protection protection) { protection_ = std::move(protection); }
  void set_fences(Fences fences) { fences_ = std::move(fences); }

 private:
  Workspace(Path root, os::Folder folder, std::shared_ptr<Feed> feed, Placing placing)
      : root_(std::move(root)), folder_(std::move(folder)), feed_(std::move(feed)), placing_(std::move(placing)) {}

  Path root_;
  os::Folder folder_;
  std::shared_ptr<Feed> feed_;
  Placing placing_;
  Protection protection_;
  Fences fences_;
};

// Adds the path to what a call reads or changes, under each of its names.
void note_use(Effects& effects, const ResolvedPath& path, Access access);

}  // namespace adze

// A fresh checkout of one commit, and the patch of what is then changed in it.
#pragma once

#include <string>

#include "os/files.hpp"

namespace adze::batch {

// Runs git with the user's whole environment, since a credential helper may need a token from it.
Result<std::string> reach_repository(const Path& folder, std::vector<std::string> words, const Cancel& cancel);

// Brings `ref` and its past, and nothing later, into the repository at `folder`. Gives the commit.
Result<std::string> fetch_commit(const Path& folder, const std::string& repo, std::string ref, const Cancel& cancel);

// Makes the repository first, of the same kind as `repo`.
Result<std::string> fetch_into_new(const Path& folder, bool bare, const std::string& repo, const std::string& ref,
                                   const Cancel& cancel);

class Checkout {
 public:
  // `scratch` is a folder that it may fill.
  static Result<Checkout> of(const std::string& repo, const std::string& ref, const Path& scratch,
                             const Cancel& cancel);

  const Path& folder() const { return folder_; }
  const std::string& commit() const { return commit_; }
  // What has changed so far is to be left out of the patch.
  Result<> start_here(bool after_setup, const Cancel& cancel);
  // Gives what its user must know of the patch, or nothing.
  Result<std::string> write_patch(const Path& file, const Cancel& cancel) const;

 private:
  Result<std::string> git(std::vector<std::string> words, const Cancel& cancel) const;

  // Gives the new repositories inside, which it leaves out.
  Result<std::vector<std::string>> stage_all(const Cancel& cancel) const;

  Path folder_;
  Path own_git_;  // a copy of its .git, so that nothing that a command does to that one is obeyed or hides a change
  std::string commit_;
  std::string start_;  // a commit or a tree
  bool after_setup_ = false;
  std::vector<std::string> of_setup_;  // the repositories that it made
};

}  // namespace adze::batch

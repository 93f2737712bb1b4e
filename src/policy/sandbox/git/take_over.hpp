// Carries what a command did in its private git folder over into the real one. Only the difference is carried, so what
// the user's own git did meanwhile stays. In each function, `before` is what the command started from.
#pragma once

#include "policy/sandbox/git/real_git.hpp"

namespace adze {

// For each thing that is left out or kept elsewhere, a sentence for the model and the user.
using Remarks = std::vector<std::string>;

struct GitReport {
  Remarks& remarks;
  bool refused = false;                    // then the next command must see the repository as it really is
  std::vector<std::string> withheld = {};  // submodules that HEAD has, and the real index does not get

  void tell(std::string remark) { remarks.push_back(std::move(remark)); }
  void refuse(std::string remark) {
    tell(std::move(remark));
    refused = true;
  }
};

Result<> take_refs(const RealGit& git, const GitRefs& real, const GitRefs& before, const GitRefs& after,
                   GitReport& report);
// The stash is a list only by its log, in which one entry can be dropped while the ref stays.
Result<> take_stash(const RealGit& git, const GitFiles& real, std::vector<LogEntry> before,
                    const std::vector<LogEntry>& after, GitReport& report);
// So that a commit which the command made and then amended or reset stays in the user's reflog.
Result<> take_steps(const RealGit& git, std::vector<LogEntry> steps);
// Gives the commit a name under `refs/adze/kept`, unless it is lost already, refused, or within the user's reach.
Result<> keep_if_unreachable(const RealGit& git, const std::string& name, const std::string& commit, GitReport& report);

// `users` is the real index, or `before` where the user has not changed it.
Result<> take_index(const RealGit& git, const RealGit::Index& users, const RealGit::Index& before,
                    const RealGit::Index& after, GitReport& report);

}  // namespace adze

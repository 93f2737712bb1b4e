// A git folder that sandboxed commands may write, in the place of the real one, which they never may: its settings,
// hooks and attributes would make the user's next `git status` run a program. Not thread-safe.
//
// It borrows the real objects as an alternate, and has copies of the refs, the index and the settings.
#pragma once

#include "policy/sandbox/git/take_over.hpp"
#include "policy/sandbox/mounts.hpp"

namespace adze {

class PrivateGit {
 public:
  // `home` is a folder of its own, which no command sees.
  PrivateGit(RealGit git, Path home) : git_(std::move(git)), home_(std::move(home)) {}

  // Takes over what commands have done since the last call.
  void take_over(Remarks& remarks);
  // Then brings in what the user's own git has done.
  Result<> refresh();
  void mount(Mounts& mounts, bool writable) const;

  // Keeps the commits and stashes in such a home that were never taken over, as after a kill. It moves no branch.
  static void salvage(const Path& home, Remarks& remarks);
  // Does that at the end of the session, if there can be any.
  void finish(Remarks& remarks) const;

 private:
  Result<> start_anew();
  Result<> take_changes(const GitStamps& now, GitReport& report);
  Result<> take_state(const GitFiles& real, const GitStamps& now, GitReport& report) const;
  void tell_what_stays(const GitFiles& real, const GitStamps& now, GitReport& report) const;
  Result<> copy_refs(const GitFiles& real, const GitStamps& theirs);
  Result<> restore_withheld();
  Path view_of_real() const { return Path("/run/adze") / home_.filename(); }

  const RealGit git_;
  const Path home_;
  int generation_ = 0;
  Path folder_;
  std::optional<GitFiles> files_;  // nothing until the first command, and after one has broken it
  GitStamps waiting_;              // what was last held back for a locked index, and told
  // As they were when the two sides last agreed:
  GitStamps ours_;
  GitStamps theirs_;
  GitRefs refs_;
  std::vector<LogEntry> stash_;
  std::vector<Path> obeyed_;
  std::set<std::string> gitlinks_;
  std::set<std::string> withheld_;  // see `GitReport`
};

}  // namespace adze

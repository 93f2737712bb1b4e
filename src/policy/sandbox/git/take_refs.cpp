// Takes over refs, the stash and the reflog.
#include "base/text.hpp"
#include "os/files.hpp"
#include "policy/sandbox/git/take_over.hpp"

namespace adze {
namespace {

constexpr const char* reflog_message = "adze: a sandboxed command";

std::string value_of(const GitRefs& refs, const std::string& name) {
  const auto found = refs.find(name);
  return found == refs.end() ? "" : found->second;
}

// The branch that HEAD is on, and its commit.
std::pair<std::string, std::string> place_of_head(const GitRefs& refs) {
  const std::string head = value_of(refs, "HEAD");
  return {head, head.starts_with("ref: ") ? value_of(refs, head.substr(5)) : head};
}

// Others, such as `refs/replace`, change what git shows, or belong to other programs.
bool is_carried(std::string_view name) {
  constexpr auto kinds = std::to_array<std::string_view>({"refs/heads/", "refs/tags/", "refs/remotes/", "refs/notes/"});
  return name == "HEAD" || std::ranges::any_of(kinds, [&](std::string_view kind) { return name.starts_with(kind); });
}

// Why no ref may have one of these values; else empty.
Result<std::string> objection_to(const RealGit& git, const std::set<std::string>& ids,
                                 const std::set<std::string>& known) {
  if (ids.empty()) return "";
  if (!TRY(git.missing(ids)).empty()) return "git did not accept its objects";
  const std::string gitlink = TRY(git.new_gitlink(join(std::vector(ids.begin(), ids.end()), "\n") + '\n', known));
  return gitlink.empty() ? ""
                         : fmt::format("that adds the submodule {}, which only the user can do", excerpt(gitlink, 200));
}

// Git follows it with a paragraph of advice.
std::string cause_of(const Error& error) { return error.message.substr(0, error.message.find(".  ")); }

// Gives the name under which the commit stays.
Result<std::string> keep(const RealGit& git, const std::string& name, const std::string& commit) {
  std::string plain = name.starts_with("refs/heads/") ? name.substr(11, 150) : name.substr(0, 150);
  std::ranges::replace_if(plain, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  std::string kept = fmt::format("refs/adze/kept/{}-{}", plain, commit.substr(0, 8));
  TRY(git.run({"update-ref", "--create-reflog", "-m", reflog_message, kept, commit}));
  return kept;
}

Result<> refuse_move(const RealGit& git, const std::string& name, const std::string& value, std::string_view reason,
                     GitReport& report) {
  std::string remark = fmt::format("{} stays as it is, since {}.", excerpt(name, 200), reason);
  if (is_object_id(value)) remark += fmt::format(" The command's commit is kept as {}.", TRY(keep(git, name, value)));
  if (name == "HEAD") remark += " The files and the index are still as the command left them.";
  report.refuse(std::move(remark));
  return {};
}

// Git makes a change only if the ref still has the value in `real`. An empty value deletes.
Result<> move_refs(const RealGit& git, const GitRefs& real, const GitRefs& moves) {
  std::string lines;
  for (const auto& [name, value] : moves) {
    const std::string old = value_of(real, name);
    const std::string none(std::max(value.size(), old.size()), '0');
    lines +=
        fmt::format("update {1}{0}{2}{0}{3}{0}", '\0', name, value.empty() ? none : value, old.empty() ? none : old);
  }
  if (!lines.empty())
    TRY(git.run({"update-ref", "--no-deref", "--create-reflog", "-m", reflog_message, "--stdin", "-z"}, lines));
  return {};
}

// One that is locked must not hold the others back. Deletions go first, since `a` must be gone before `a/b` is made.
Result<> move_each(const RealGit& git, const GitRefs& real, const GitRefs& moves, GitReport& report) {
  if (move_refs(git, real, moves)) return {};
  for (const bool deletes : {true, false}) {
    for (const auto& [name, value] : moves) {
      if (value.empty() != deletes) continue;
      if (const Result<> moved = move_refs(git, real, {{name, value}}); !moved)
        TRY(refuse_move(git, name, value, cause_of(moved.error()), report));
    }
  }
  return {};
}

// Whether a branch that stays holds that commit too.
Result<bool> is_held(const RealGit& git, const std::string& commit, const GitRefs& staying) {
  std::string input = commit + '\n';
  for (const auto& [name, value] : staying) {
    if (name.starts_with("refs/heads/") && is_object_id(value)) input += fmt::format("^{}\n", value);
  }
  return TRY(git.run({"rev-list", "--max-count=1", "--stdin"}, input)).empty();
}

Result<> move_head(const RealGit& git, const std::string& head, GitReport& report) {
  Result<std::string> moved;
  if (head.starts_with("ref: refs/heads/"))
    moved = git.run({"symbolic-ref", "-m", reflog_message, "HEAD", head.substr(5)});
  if (is_object_id(head)) moved = git.run({"update-ref", "--no-deref", "-m", reflog_message, "HEAD", head});
  return moved ? Result<>() : refuse_move(git, "HEAD", head, cause_of(moved.error()), report);
}

// Those of the command's changes that may be made.
Result<GitRefs> allowed_moves(const RealGit& git, const GitRefs& real, const GitRefs& before, const GitRefs& changed,
                              GitReport& report) {
  const std::set<std::string> known = TRY(git.gitlinks());
  const std::set<std::string> in_use = git.branches_in_use();
  const std::string users_head = value_of(real, "HEAD") == value_of(before, "HEAD") ? "" : value_of(real, "HEAD");
  std::set<std::string> ids;
  for (const auto& [name, value] : changed) {
    if (is_object_id(value) && is_carried(name)) ids.insert(value);
  }
  // They are looked at one by one only to find the culprit.
  const bool all_pass = TRY(objection_to(git, ids, known)).empty();
  std::vector<std::string> strange;
  GitRefs moves;
  for (const auto& [name, value] : changed) {
    const std::string objection = all_pass || !ids.contains(value) ? "" : TRY(objection_to(git, {value}, known));
    if (!is_carried(name)) {
      strange.push_back(name);
    } else if (!objection.empty()) {
      report.refuse(
          fmt::format("{} was not moved to {}, since {}.", excerpt(name, 200), value.substr(0, 12), objection));
    } else if (users_head == "ref: " + name) {
      TRY(refuse_move(git, name, value, "the user has switched to it meanwhile", report));
    } else if (value_of(real, name) != value_of(before, name)) {
      TRY(refuse_move(git, name, value, "the user has changed it meanwhile", report));
    } else if (in_use.contains(name == "HEAD" && value.starts_with("ref: ") ? value.substr(5) : name)) {
      TRY(refuse_move(git, name, value, "another worktree is on that branch", report));
    } else {
      moves[name] = value;
    }
  }
  if (!strange.empty())
    report.refuse(fmt::format("Only branches, tags, notes and the stash leave the sandbox. This was not kept: {}.",
                              excerpt(join(strange, ", "), 300)));
  return moves;
}

}  // namespace

Result<> take_refs(const RealGit& git, const GitRefs& real, const GitRefs& before, const GitRefs& after,
                   GitReport& report) {
  GitRefs changed;
  for (const auto* refs : {&before, &after}) {
    for (const auto& [name, ignored] : *refs) {
      const std::string value = value_of(after, name);
      const std::string old = value_of(real, name);
      const bool is_alias = name != "HEAD" && (value.starts_with("ref: ") || old.starts_with("ref: "));
      if (value != value_of(before, name) && value != old && !is_alias && !is_working_ref(name) && name != "refs/stash")
        changed[name] = value;
    }
  }
  if (changed.empty()) return {};
  GitRefs moves = TRY(allowed_moves(git, real, before, changed, report));
  GitRefs outcome = moves;
  outcome.insert(real.begin(), real.end());
  // A branch that moves keeps its old commit in its reflog, but a deleted one has none.
  for (const auto& [name, value] : moves) {
    const std::string old = value_of(real, name);
    if (name.starts_with("refs/heads/") && value.empty() && !TRY(is_held(git, old, outcome)))
      report.tell(
          fmt::format("The commits of the deleted {} are kept as {}.", excerpt(name, 200), TRY(keep(git, name, old))));
  }
  const auto start = place_of_head(before);
  if (place_of_head(real) != start && place_of_head(after) != start && place_of_head(real) != place_of_head(after))
    report.tell(
        "The user's git has moved HEAD too, so what is staged may come from either side. Look before you commit.");
  const auto head = moves.extract("HEAD");
  TRY(move_each(git, real, moves, report));
  if (!head) return {};
  // On a branch that was not made, the next commit would have no history.
  const std::string& place = head.mapped();
  if (place.starts_with("ref: ") && after.contains(place.substr(5)) &&
      !git.run({"show-ref", "--verify", "-q", place.substr(5)}))
    return refuse_move(git, "HEAD", place, "its new branch was not made", report);
  return move_head(git, place, report);
}

Result<> take_stash(const RealGit& git, const GitFiles& real, std::vector<LogEntry> before,
                    const std::vector<LogEntry>& after, GitReport& report) {
  const auto take_out = [&](const LogEntry& entry) {
    const auto found = std::ranges::find(before, entry);
    if (found == before.end()) return false;
    before.erase(found);
    return true;
  };
  std::vector<LogEntry> added;
  for (const LogEntry& entry : after) {
    if (!take_out(entry)) added.push_back(entry);
  }
  // What is left was dropped. The oldest goes first, which leaves the numbers of the others as they are.
  const std::vector<LogEntry> users = entries_of(real.read(stash_log).value_or(""));
  for (std::size_t at = 0; at < users.size(); ++at) {
    if (!take_out(users[at])) continue;
    if (const auto dropped = git.run({"stash", "drop", "-q", fmt::format("stash@{{{}}}", users.size() - 1 - at)});
        !dropped)
      TRY(refuse_move(git, "refs/stash", "", cause_of(dropped.error()), report));
  }
  // These come last, since git logs no move to the commit that the ref has, as after a stash was only renamed.
  for (const LogEntry& entry : added) {
    if (const std::string objection = TRY(objection_to(git, {entry.id}, TRY(git.gitlinks()))); !objection.empty()) {
      report.refuse(fmt::format(
          "The stash {0} was not kept, since {1}. `git restore --source {0} -- PATH` may still bring its files back.",
          entry.id.substr(0, 12), objection));
    } else if (const auto stored =
                   git.run({"update-ref", "--create-reflog", "-m",
                            entry.message.empty() ? reflog_message : entry.message, "refs/stash", entry.id});
               !stored) {
      TRY(refuse_move(git, "refs/stash", entry.id, cause_of(stored.error()), report));
    }
  }
  return {};
}

Result<> take_steps(const RealGit& git, std::vector<LogEntry> steps) {
  // A single step has got its entry when the ref was moved.
  if (steps.size() < 2 || !os::exists(git.own / "logs/HEAD")) return {};
  std::set<std::string> ids;
  for (const LogEntry& step : steps) ids.insert(step.id);
  const auto head = git.run({"rev-parse", "--verify", "HEAD"});
  if (!head || !TRY(objection_to(git, ids, TRY(git.gitlinks()))).empty()) return {};
  // `git rebase --root` names the empty tree without storing it, which `git fsck` would report.
  TRY(git.run({"hash-object", "-w", "-t", "tree", "--stdin"}));
  // Git has no command that logs without moving. `HEAD@{1}` needs a chain without gaps, so it starts and ends at HEAD.
  std::string last(trim(*head));
  if (steps.back().id != last) steps.push_back({last, "back to HEAD"});
  std::string lines;
  // With the prefix, `git switch -` takes no message for its own.
  for (const LogEntry& step : steps) {
    lines += fmt::format("{} {} adze <> {} +0000\tadze: {}\n", std::exchange(last, step.id), step.id,
                         os::now_ns() / 1'000'000'000, step.message);
  }
  return os::write_all(TRY(os::open_to_append(git.own / "logs/HEAD")).get(), lines);
}

Result<> keep_if_unreachable(const RealGit& git, const std::string& name, const std::string& commit,
                             GitReport& report) {
  if (!is_object_id(commit) || !TRY(objection_to(git, {commit}, TRY(git.gitlinks()))).empty() ||
      TRY(git.run({"rev-list", "--max-count=1", commit, "--not", "--all", "--reflog", "--"})).empty())
    return {};
  report.tell(fmt::format("The sandbox's {} is kept as {} in {}.", excerpt(name, 200), TRY(keep(git, name, commit)),
                          git.root.native()));
  return {};
}

}  // namespace adze

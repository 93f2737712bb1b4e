#include "policy/sandbox/git/take_over.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

constexpr const char* reflog_message = "adze: a sandboxed command";

std::string value_of(const GitRefs& refs, const std::string& name) {
  const auto found = refs.find(name);
  return found == refs.end() ? "" : found->second;
}

// Others, such as `refs/replace`, change what git shows, or belong to other programs.
bool is_carried(std::string_view name) {
  constexpr auto kinds = std::to_array<std::string_view>({"refs/heads/", "refs/tags/", "refs/remotes/", "refs/notes/"});
  return name == "HEAD" || name == "refs/stash" ||
         std::ranges::any_of(kinds, [&](std::string_view kind) { return name.starts_with(kind); });
}

// Lines for `git update-ref --stdin -z`. Git makes a change only if the ref still has the old value.
class RefUpdates {
 public:
  void set(const std::string& name, const std::string& value, const std::string& old) {
    const std::string none(std::max(value.size(), old.size()), '0');
    (value.empty() ? deletions_ : updates_) +=
        fmt::format("update {1}{0}{2}{0}{3}{0}", '\0', name, value.empty() ? none : value, old.empty() ? none : old);
  }

  // Gives the name under which the commit stays.
  std::string keep(const std::string& name, const std::string& commit) {
    std::string kept = fmt::format("refs/adze/kept/{}-{}",
                                   replace_all(name.starts_with("refs/heads/") ? name.substr(11) : name, "/", "-"),
                                   commit.substr(0, 8));
    kept_[kept] = commit;
    return kept;
  }

  // A deleted `a` must be gone before `a/b` can be made.
  Result<> apply(const RealGit& git) const {
    std::string first = deletions_;
    for (const auto& [name, commit] : kept_) first += fmt::format("update {1}{0}{2}{0}{0}", '\0', name, commit);
    for (const std::string& lines : {first, updates_}) {
      if (!lines.empty())
        TRY(git.run({"update-ref", "--no-deref", "--create-reflog", "-m", reflog_message, "--stdin", "-z"}, lines));
    }
    return {};
  }

 private:
  std::map<std::string, std::string> kept_;
  std::string deletions_;
  std::string updates_;
};

// Whether a branch that stays holds that commit too.
Result<bool> is_held(const RealGit& git, const std::string& commit, const GitRefs& staying) {
  std::string input = commit + '\n';
  for (const auto& [name, value] : staying) {
    if (name.starts_with("refs/heads/") && is_object_id(value)) input += fmt::format("^{}\n", value);
  }
  return TRY(git.run({"rev-list", "--max-count=1", "--stdin"}, input)).empty();
}

Result<> move_head(const RealGit& git, const std::string& head) {
  if (head.starts_with("ref: refs/heads/"))
    TRY(git.run({"symbolic-ref", "-m", reflog_message, "HEAD", head.substr(5)}));
  if (is_object_id(head)) TRY(git.run({"update-ref", "--no-deref", "-m", reflog_message, "HEAD", head}));
  return {};
}

}  // namespace

Result<> take_over_refs(const RealGit& git, const GitRefs& real, const GitRefs& before, const GitRefs& after,
                        Remarks& remarks) {
  GitRefs changed;
  for (const auto* refs : {&before, &after}) {
    for (const auto& [name, ignored] : *refs) {
      const std::string value = value_of(after, name);
      if (value != value_of(before, name) && value != value_of(real, name)) changed[name] = value;
    }
  }
  if (changed.empty()) return {};
  const std::set<std::string> known = TRY(git.gitlinks());
  const std::set<std::string> in_use = git.branches_in_use();
  RefUpdates updates;
  GitRefs outcome = real;
  std::map<std::string, std::string> gitlinks;  // by commit, since a fetch gives many names to few commits
  for (const auto& [name, value] : changed) {
    const std::string old = value_of(real, name);
    if (name != "HEAD" && (value.starts_with("ref: ") || old.starts_with("ref: ") || name.starts_with("refs/bisect/") ||
                           name.starts_with("refs/rewritten/")))
      continue;
    if (is_object_id(value) && is_carried(name) && !gitlinks.contains(value))
      gitlinks[value] = TRY(git.new_gitlink(value, known));
    // A stash on top of the user's new one loses neither.
    const bool collides = old != value_of(before, name) && !(name == "refs/stash" && !value.empty());
    const bool is_taken = in_use.contains(name == "HEAD" ? value.substr(std::min<std::size_t>(5, value.size())) : name);
    if (!is_carried(name)) {
      remarks.push_back(fmt::format("{} was not kept: only branches, tags, notes and the stash leave the sandbox.",
                                    excerpt(name, 200)));
    } else if (is_object_id(value) && !gitlinks[value].empty()) {
      remarks.push_back(
          fmt::format("{} was not moved to {}, since that adds the submodule {}, which only the user can do.",
                      excerpt(name, 200), value.substr(0, 12), excerpt(gitlinks[value], 200)));
    } else if (collides || is_taken) {
      remarks.push_back(fmt::format(
          "{} stays as it is, since {}.{}", excerpt(name, 200),
          collides ? "the user has changed it meanwhile" : "another worktree is on that branch",
          is_object_id(value) ? fmt::format(" The command's commit is kept as {}.", updates.keep(name, value)) : ""));
    } else {
      if (name != "HEAD") updates.set(name, value, old);
      value.empty() ? (void)outcome.erase(name) : (void)(outcome[name] = value);
    }
  }
  // A branch that moves keeps its old commit in its reflog, but a deleted one has none.
  for (const auto& [name, value] : changed) {
    const std::string old = value_of(real, name);
    if (name.starts_with("refs/heads/") && is_object_id(old) && !outcome.contains(name) &&
        !TRY(is_held(git, old, outcome)))
      remarks.push_back(
          fmt::format("The commits of the deleted {} are kept as {}.", excerpt(name, 200), updates.keep(name, old)));
  }
  TRY(updates.apply(git));
  return value_of(outcome, "HEAD") == value_of(real, "HEAD") ? Result<>() : move_head(git, value_of(outcome, "HEAD"));
}

// The index is never copied: git would trust its paths, its cached trees and its flags without a look.
Result<> take_over_index(const RealGit& git, const RealGit::Index& before, const RealGit::Index& after,
                         Remarks& remarks) {
  std::string removals;
  std::string entries;
  std::string sparse;
  std::set<std::string> ids;
  std::optional<std::set<std::string>> known;
  const auto remove = [&](const std::string& path, std::string_view lines) {
    removals += fmt::format("0 {}\t{}{}", std::string(split(lines, ' ')[2].size(), '0'), path, '\0');
  };
  for (const auto& [path, lines] : before) {
    if (!after.contains(path)) remove(path, lines);
  }
  for (const auto& [path, lines] : after) {
    if (const auto old = before.find(path); old != before.end() && old->second == lines) continue;
    if (lines.contains(" 160000 ") && !known) known = TRY(git.gitlinks());
    if (lines.contains(" 160000 ") && !known->contains(path)) {
      remarks.push_back(
          fmt::format("{} was not staged: it is a new submodule, which only the user can add.", excerpt(path, 200)));
      continue;
    }
    remove(path, lines);
    // Each line is TAG MODE ID STAGE.
    for (const std::string_view line : split_lines(lines)) {
      entries += fmt::format("{}\t{}{}", line.substr(2), path, '\0');
      if (!line.contains(" 160000 ")) ids.emplace(split(line, ' ')[2]);
      if (line.starts_with('S') && !os::exists(git.root / path)) sparse += path + '\0';
    }
  }
  if (removals.empty()) return {};
  if (sparse.empty() && !TRY(git.missing(ids)).empty())
    return fail(Code::failed, "The index names objects that are not there.");
  TRY(git.run({"update-index", "-z", "--index-info"}, removals + entries));
  if (!sparse.empty()) TRY(git.run({"update-index", "-z", "--skip-worktree", "--stdin"}, sparse));
  return {};
}

bool is_harmless_state(std::string_view name, std::string_view content) {
  if (!name.contains('/')) return true;
  const std::string_view file = name.substr(name.find('/') + 1);
  if (file == "git-rebase-todo" || file == "todo" || file == "done" || file == "git-rebase-todo.backup") {
    const auto verbs = split("pick p revert reword r edit e squash s fixup f drop d noop", ' ');
    return std::ranges::all_of(split_lines(content), [&](std::string_view line) {
      return trim(line).empty() || line.starts_with('#') ||
             std::ranges::count(verbs, line.substr(0, line.find(' '))) > 0;
    });
  }
  const auto plain = split(
      "head-name onto orig-head msgnum end interactive message author-script stopped-sha patch rewritten-list "
      "rewritten-pending drop_redundant_commits keep_redundant_commits no-reschedule-failed-exec quiet verbose "
      "amend current-fixups message-squash message-fixup autostash head abort-safety",
      ' ');
  return !name.starts_with("rebase-apply/") && std::ranges::count(plain, file) > 0;
}

}  // namespace adze

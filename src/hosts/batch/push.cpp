#include "hosts/batch/push.hpp"

#include <re2/re2.h>
#include "base/redact.hpp"
#include "base/text.hpp"
#include "hosts/batch/checkout.hpp"
#include "hosts/batch/scratch.hpp"
#include "workspace/git.hpp"

namespace adze::batch {
namespace {

// The author that the user would be in that repository.
os::Variables identity_for(const Path& folder, const Cancel& cancel) {
  static const RE2 form("(.*) <(.*)> .*");
  os::Variables identity;
  for (const std::string role : {"GIT_AUTHOR", "GIT_COMMITTER"}) {
    std::string name = "adze";
    std::string address = "adze@localhost";
    RE2::FullMatch(ask_git(folder, {"var", role + "_IDENT"}, cancel).value_or(""), form, &name, &address);
    identity.insert({{role + "_NAME", name}, {role + "_EMAIL", address}});
  }
  return identity;
}

// A commit for each item, one on top of the other, made in a repository without files. Gives what happened.
Result<std::string> push_to(const std::string& repo, std::span<const Item* const> items, const Results& results,
                            const std::string& branch, const Cancel& cancel) {
  const Scratch scratch = TRY(Scratch::in(os::cache_folder() / "batch"));
  const Path folder = scratch.path() / "git";
  const std::string start = text_at(results.of(*items.front()), "commit");
  std::string tip = TRY(fetch_into_new(folder, true, repo, start, cancel));
  const os::Variables identity = identity_for(os::is_folder(repo) ? Path(repo) : folder, cancel);
  TRY(ask_git(folder, {"read-tree", tip}, cancel));
  std::string tree;
  for (const Item* item : items) {
    if (text_at(results.of(*item), "commit") != start) {
      return fail(Code::failed, "{} and {} start from different commits. Give each a branch, with --only.",
                  items.front()->id, item->id);
    }
    const auto applied =
        ask_git(folder, {"apply", "--cached", "--3way", "--whitespace=nowarn", results.patch_of(*item)}, cancel);
    if (!applied)
      return fail(Code::failed, "The patch of {} does not apply; --only takes one item alone. {}", item->id,
                  applied.error().message);
    tree = TRY(ask_git(folder, {"write-tree"}, cancel));
    const std::string_view prompt = trim(text_at(item->keys, "prompt"));
    const std::string subject = excerpt(prompt.substr(0, prompt.find('\n')), 72);
    const std::string message = subject == prompt ? subject + '\n' : fmt::format("{}\n\n{}\n", subject, prompt);
    tip = trim(TRY(run_git({folder, {"commit-tree", "-p", tip, tree}, message, identity}, cancel)));
  }
  const std::string ref = "refs/heads/" + branch;
  // A plain push would also move a branch that exists, such as main, forward.
  if (!TRY(reach_repository(folder, {"ls-remote", "--", repo, ref}, cancel)).empty()) {
    const std::string theirs = TRY(fetch_commit(folder, repo, ref, cancel));
    if (TRY(ask_git(folder, {"rev-parse", theirs + "^{tree}"}, cancel)) == tree) return "has these changes already";
    return fail(Code::exists, "It has a branch {} already, which is left as it is.", branch);
  }
  TRY(reach_repository(folder, {"push", "-q", "--", repo, fmt::format("{}:{}", tip, ref)}, cancel));
  return "pushed " + tip.substr(0, 10);
}

}  // namespace

Result<int> push_patches(std::span<const Item* const> items, const Results& results, const Invocation& invocation,
                         Console& console) {
  const Cancel cancel = console.cancel();
  const std::string branch = invocation.value("branch");
  if (branch.starts_with('-') || branch == "HEAD" ||
      !ask_git("/", {"check-ref-format", "refs/heads/" + branch}, cancel)) {
    return fail(Code::invalid_arguments, "--branch needs a name that git takes for a branch.");
  }
  std::map<std::string, std::vector<const Item*>> by_repo;
  for (const Item* item : items) {
    if (at(results.of(*item), "status") != "passed") continue;
    const std::string& repo = text_at(item->keys, "repo");
    by_repo[os::is_folder(repo) ? std::filesystem::canonical(repo).native() : repo].push_back(item);
    TRY(console.print(fmt::format("{}  {}", item->id, redact(repo))));
  }
  if (by_repo.empty()) return console.tell("No item has passed, so nothing is pushed."), exit_code::done;
  if (!invocation.has("yes") && !console.confirm(fmt::format("Push these to the new branch {}?", branch))) {
    return fail(Code::denied, "Nothing was pushed. --yes agrees without a question.");
  }
  int code = exit_code::done;
  for (const auto& [repo, its_items] : by_repo) {
    const auto pushed = push_to(repo, its_items, results, branch, cancel);
    if (cancel.stop_requested()) return cancelled();
    if (!pushed) code = exit_code::failed;
    const std::string line = redact(fmt::format("{}: {}", repo, pushed ? *pushed : pushed.error().message));
    pushed ? (void)console.print(line) : console.tell(line);
  }
  return code;
}

}  // namespace adze::batch

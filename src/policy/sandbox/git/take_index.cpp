// Takes over the index. It is never copied: git would trust its paths, its cached trees and its flags without a look.
#include "base/text.hpp"
#include "policy/sandbox/git/take_over.hpp"
#include "workspace/walk/repository.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

std::string_view lines_of(const RealGit::Index& index, const std::string& path) {
  const auto found = index.find(path);
  return found == index.end() ? std::string_view() : found->second;
}

// The user's `git status` would run what the settings in that folder say, and a command can write those.
void refuse_gitlink(const RealGit& git, const std::string& path, GitReport& report) {
  const std::string shown = excerpt(path, 200);
  const bool is_in_head =
      git.run({"--literal-pathspecs", "ls-tree", "HEAD", "--", path}).value_or("").starts_with("160000 ");
  if (!is_in_head)
    return report.refuse(fmt::format("{} was not staged: it is a new submodule, which only the user can add.", shown));
  report.withheld.push_back(path);
  const bool is_foreign = os::exists(git.root / path / ".git") &&
                          !is_within(real_path(git_folder_of(git.root / path)), git.common / "modules");
  report.tell(fmt::format(
      "HEAD now has the submodule {}, which only the user can stage. {}", shown,
      is_foreign ? "Its folder holds a repository that a command may have made, and whose settings git would then obey."
                 : fmt::format("They see it as deleted until they run `git reset -- {}`.", shown)));
}

}  // namespace

Result<> take_index(const RealGit& git, const RealGit::Index& users, const RealGit::Index& before,
                    const RealGit::Index& after, GitReport& report) {
  std::set<std::string> changed;
  for (const auto* index : {&before, &after}) {
    for (const auto& [path, ignored] : *index) {
      if (lines_of(after, path) != lines_of(before, path) && lines_of(after, path) != lines_of(users, path))
        changed.insert(path);
    }
  }
  std::string removals;
  std::string entries;
  std::string sparse;
  std::set<std::string> ids;
  std::vector<std::string> theirs;
  std::optional<std::set<std::string>> known;
  for (const std::string& path : changed) {
    const std::string_view lines = lines_of(after, path);
    if (lines_of(users, path) != lines_of(before, path)) {
      theirs.push_back(path);
      continue;
    }
    if (lines.contains(" 160000 ") && !known) known = TRY(git.gitlinks());
    if (lines.contains(" 160000 ") && !known->contains(path)) {
      refuse_gitlink(git, path, report);
      continue;
    }
    // Each line is TAG MODE ID STAGE.
    const std::size_t id_size = split(lines.empty() ? lines_of(before, path) : lines, ' ')[2].size();
    removals += fmt::format("0 {}\t{}{}", std::string(id_size, '0'), path, '\0');
    for (const std::string_view line : split_lines(lines)) {
      entries += fmt::format("{}\t{}{}", line.substr(2), path, '\0');
      if (!line.contains(" 160000 ")) ids.emplace(split(line, ' ')[2]);
      if (line.starts_with('S') && !os::exists(git.root / path)) sparse += path + '\0';
    }
  }
  if (!theirs.empty())
    report.refuse(
        fmt::format("What the user has staged meanwhile stays in the index: {}.", excerpt(join(theirs, ", "), 400)));
  if (removals.empty()) return {};
  if (sparse.empty() && !TRY(git.missing(ids)).empty())
    return fail(Code::failed, "The index names objects that are not there.");
  return git.update_index(git.own / "index", removals + entries, sparse);
}

}  // namespace adze

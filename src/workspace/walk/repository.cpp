#include "workspace/walk/repository.hpp"

#include <algorithm>
#include "base/text.hpp"
#include "os/run.hpp"
#include "workspace/walk/git_index.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

std::string small_git_file(const Path& path) { return os::read_regular_file(path, max_ignore_file_bytes).value_or(""); }

// The last `excludesFile = PATH` in a settings file, whatever its section.
std::optional<Path> excludes_file_named_in(const Path& file) {
  std::optional<Path> named;
  const std::string text = small_git_file(file);
  for (const std::string_view line : split_lines(text)) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos || ascii_lower(trim(line.substr(0, equals))) != "excludesfile") continue;
    named = os::expand_home(replace_all(trim(line.substr(equals + 1)), "\"", ""));
  }
  return named;
}

// Git alone can say what its settings come to, with their includes and conditions. Starting it takes longer than
// walking a small tree, so it is asked only when one of its files could bear on the answer.
Path excludes_file(const Path& root, const Path& common_folder, bool exact, const Cancel& cancel) {
  const Path user_folder = os::config_folder().parent_path() / "git";
  const std::array<Path, 5> files = {os::variable("GIT_CONFIG_SYSTEM").value_or("/etc/gitconfig"),
                                     os::variable("GIT_CONFIG_GLOBAL").value_or(os::home_folder() / ".gitconfig"),
                                     user_folder / "config", common_folder / "config",
                                     git_folder_of(root) / "config.worktree"};
  if (!exact) {
    Path found = user_folder / "ignore";
    for (const Path& file : files) found = root / excludes_file_named_in(file).value_or(found);
    return found;
  }
  const auto could_set_it = [](const Path& file) {
    const std::string text = ascii_lower(small_git_file(file));
    return text.contains("excludesfile") || text.contains("[include");
  };
  if (const auto git = std::ranges::any_of(files, could_set_it) ? os::find_program("git") : std::nullopt) {
    const auto asked = os::run({.arguments = {*git, "config", "--null", "--path", "core.excludesFile"}, .folder = root},
                               {.timeout = Millis(5000)}, cancel);
    if (asked && asked->exit_code == 0) return root / asked->out.substr(0, asked->out.find('\0'));
  }
  return user_folder / "ignore";
}

std::string repository_rules(const Path& root, bool exact, const Cancel& cancel) {
  const Path common_folder = common_git_folder(root);
  std::string text = small_git_file(excludes_file(root, common_folder, exact, cancel)) + "\n";
  return text += without_mark(small_git_file(common_folder / "info/exclude"));
}

GitIndex read_git_index(const Path& file) {
  const auto bytes = os::read_regular_file(file, std::size_t{1} << 30);
  return bytes ? parse_git_index(*bytes).value_or(GitIndex()) : GitIndex();
}

}  // namespace

Path git_folder_of(const Path& root) {
  constexpr std::string_view label = "gitdir:";
  const std::string pointer = small_git_file(root / ".git");
  return root / (pointer.starts_with(label) ? trim(std::string_view(pointer).substr(label.size())) : ".git");
}

Path common_git_folder(const Path& root) {
  const Path git_folder = git_folder_of(root);
  return git_folder / trim(small_git_file(git_folder / "commondir"));
}

Path repository_of(const Path& root) {
  if (os::is_folder(root / ".git") || !os::exists(root / ".git")) return root;
  const Path own = real_path(git_folder_of(root));
  const Path common = real_path(common_git_folder(root));
  const Path listed = own / trim(small_git_file(own / "gitdir"));
  if (own.parent_path() != common / "worktrees" || real_path(listed.parent_path()) != root) return root;
  return common.filename() == ".git" ? common.parent_path() : common;
}

std::vector<Path> checkouts_of(const Path& root) {
  const Path repository = repository_of(root);
  std::vector<Path> roots = {repository};
  for (const Path& entry : os::list_folder(common_git_folder(root) / "worktrees")) {
    const Path listed = real_path((entry / trim(small_git_file(entry / "gitdir"))).parent_path());
    if (repository_of(listed) == repository) roots.push_back(listed);
  }
  return roots;
}

GitRepository::GitRepository(const Path& root, bool exact, const Cancel& cancel)
    : git_folder_(git_folder_of(root)), exact_(exact), rules_(repository_rules(root, exact, cancel)) {}

const std::vector<std::string>& GitRepository::tracked() const {
  std::call_once(index_read_, [this] {
    if (!exact_) return;
    GitIndex index = read_git_index(git_folder_ / "index");
    tracked_ = std::move(index.paths);
    if (index.shared_file.empty()) return;
    // Names that were removed since the split stay in: showing an ignored file is the harmless way to be wrong.
    std::ranges::move(read_git_index(git_folder_ / index.shared_file).paths, std::back_inserter(tracked_));
    std::ranges::sort(tracked_);
  });
  return tracked_;
}

bool GitRepository::tracks(std::string_view path) const {
  return std::ranges::binary_search(tracked(), path, std::less<>());
}

bool GitRepository::tracks_inside(std::string_view folder) const {
  const std::string prefix = std::string(folder) + '/';
  const auto next = std::ranges::lower_bound(tracked(), prefix);
  return next != tracked().end() && next->starts_with(prefix);
}

}  // namespace adze

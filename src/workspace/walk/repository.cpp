#include "workspace/walk/repository.hpp"

#include <algorithm>
#include "base/text.hpp"
#include "os/run.hpp"
#include "workspace/paths.hpp"
#include "workspace/walk/git_index.hpp"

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
Path excludes_file(const Path& root, const Path& common_folder, bool exact, FileVersions& sources,
                   const Cancel& cancel) {
  const Path user_folder = os::config_folder().parent_path() / "git";
  const std::array<Path, 5> files = {os::variable("GIT_CONFIG_SYSTEM").value_or("/etc/gitconfig"),
                                     os::variable("GIT_CONFIG_GLOBAL").value_or(os::home_folder() / ".gitconfig"),
                                     user_folder / "config", common_folder / "config",
                                     git_folder_of(root) / "config.worktree"};
  for (const Path& file : files) sources.add(file);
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

std::string repository_rules(const Path& root, bool exact, FileVersions& sources, const Cancel& cancel) {
  const Path common_folder = common_git_folder(root);
  const Path users = excludes_file(root, common_folder, exact, sources, cancel);
  sources.add(users);
  sources.add(common_folder / "info/exclude");
  std::string text = small_git_file(users) + "\n";
  return text += without_mark(small_git_file(common_folder / "info/exclude"));
}

GitIndex read_git_index(const Path& file) {
  const auto bytes = os::read_regular_file(file, std::size_t{1} << 30);
  return bytes ? parse_git_index(*bytes).value_or(GitIndex()) : GitIndex();
}

std::vector<std::string> tracked_names(const Path& git_folder) {
  GitIndex index = read_git_index(git_folder / "index");
  if (index.shared_file.empty()) return std::move(index.paths);
  // Names that were removed since the split stay in: showing an ignored file is the harmless way to be wrong.
  std::ranges::move(read_git_index(git_folder / index.shared_file).paths, std::back_inserter(index.paths));
  std::ranges::sort(index.paths);
  return std::move(index.paths);
}

std::filesystem::file_time_type written_at(const Path& file) {
  std::error_code missing;
  return std::filesystem::last_write_time(file, missing);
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

std::string head_commit(const Path& root) {
  std::string head(trim(small_git_file(git_folder_of(root) / "HEAD")));
  if (!head.starts_with("ref: refs/")) return head;
  const std::string name = head.substr(5);
  if (std::string loose(trim(small_git_file(common_git_folder(root) / name))); !loose.empty()) return loose;
  const std::string packed =
      os::read_regular_file(common_git_folder(root) / "packed-refs", std::size_t{64} << 20).value_or("");
  const std::size_t end = packed.find(' ' + name + '\n');
  const std::size_t start = packed.rfind('\n', end) + 1;
  return end == std::string::npos ? "" : packed.substr(start, end - start);
}

std::optional<std::string> whole_head_branch(const Path& root) {
  constexpr std::string_view label = "ref: refs/heads/";
  const std::string file = os::read_regular_file(git_folder_of(root) / "HEAD", 4096).value_or("");
  const std::string_view head = trim(file);
  if (head.empty() || head.ends_with("/.invalid")) return std::nullopt;
  return std::string(head.starts_with(label) ? head.substr(label.size()) : "");
}

std::string head_branch(const Path& root) { return excerpt(whole_head_branch(root).value_or(""), 200); }

void FileVersions::add(const Path& file) {
  const auto time = times_.emplace_back(file, written_at(file)).second;
  unsure_ = unsure_ || time > std::chrono::file_clock::now() - Millis(20);
}

bool FileVersions::are_outdated() const {
  return unsure_ || std::ranges::any_of(times_, [](const auto& file) { return written_at(file.first) != file.second; });
}

GitRepository::GitRepository(const Path& root, bool exact, const Cancel& cancel)
    : git_folder_(git_folder_of(root)), exact_(exact), rules_(repository_rules(root, exact, sources_, cancel)) {}

const std::vector<std::string>& GitRepository::tracked() const {
  std::call_once(index_read_, [this] {
    if (!exact_) return;
    const Lock lock(mutex_);
    index_.emplace().add(git_folder_ / "index");
    tracked_ = tracked_names(git_folder_);
  });
  return tracked_;
}

bool GitRepository::is_outdated() const {
  if (sources_.are_outdated()) return true;
  const Lock lock(mutex_);
  if (!index_ || !index_->are_outdated()) return false;
  // Git writes the index far more often than its names change.
  FileVersions now;
  now.add(git_folder_ / "index");
  if (tracked_names(git_folder_) != tracked_) return true;
  index_ = std::move(now);
  return false;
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

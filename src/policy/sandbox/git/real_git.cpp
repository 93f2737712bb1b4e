#include "policy/sandbox/git/real_git.hpp"

#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/run.hpp"
#include "workspace/git.hpp"
#include "workspace/walk/repository.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

constexpr std::string_view gitlink_mode = "160000";
// The user's own git mostly holds a lock only for a moment.
constexpr Millis lock_patience(1000);

std::string small_file(const Path& path) { return os::read_regular_file(path, std::size_t{1} << 20).value_or(""); }

// Git would not take an alternate or an index that is not at an absolute path.
os::Variables variables_for(const RealGit& git) {
  return {{"GIT_DIR", git.own},
          {"GIT_WORK_TREE", git.root},
          {"GIT_NO_REPLACE_OBJECTS", "1"},
          {"GIT_ALLOW_PROTOCOL", "none"},
          {"LC_ALL", "C"}};
}

// Each line of `ids` starts with one.
Result<> store_objects(const RealGit& git, const Path& folder, std::string_view ids) {
  if (ids.empty()) return {};
  // Few objects stay loose, as git's own fetch leaves them. In a partial clone a tree may name what was never fetched.
  const bool partial = ascii_lower(small_file(git.common / "config")).contains("promisor");
  const char* store = partial                               ? "index-pack --stdin --fsck-objects"
                      : std::ranges::count(ids, '\n') < 100 ? "unpack-objects -q --strict"
                                                            : "index-pack --stdin --strict";
  const std::string script = fmt::format(
      R"(GIT_OBJECT_DIRECTORY="$1" git -c core.fsmonitor=false pack-objects -q --stdout --window=0 | git -c core.fsmonitor=false {})",
      store);
  const os::Finished finished = TRY(
      os::run({.arguments = {"sh", "-c", script, "sh", folder}, .folder = git.root, .environment = variables_for(git)},
              {.input = ids, .timeout = std::chrono::minutes(10)}, {}));
  if (finished.exit_code != 0)
    return fail(Code::failed, "git refused new objects: {}", excerpt(trim(finished.err), 400));
  return {};
}

}  // namespace

Result<RealGit> RealGit::of(const Path& root) {
  RealGit git{root, real_path(git_folder_of(root)), real_path(common_git_folder(root))};
  if (!os::exists(git.own / "HEAD")) return fail(Code::not_found, "It is no repository.");
  // A git folder elsewhere counts only if it names this checkout in turn, as that of a worktree or a submodule does.
  bool belongs = git.own == git.common ? git.own == root / ".git" : repository_of(root) != root;
  if (!belongs && git.own == git.common) {
    const auto named = run_git({"/", {"config", "--file", git.own / "config", "core.worktree"}}, {});
    belongs = named && real_path(git.own / trim(*named)) == root;
  }
  if (!belongs) return fail(Code::unavailable, "its git folder lies elsewhere, and does not name this checkout");
  for (const char* name : {"objects", "refs", "logs", "packed-refs"}) {
    if (real_path(git.common / name) != git.common / name)
      return fail(Code::unavailable, "`{}` in its git folder is a link", name);
  }
  if (os::exists(git.common / "reftable")) return fail(Code::unavailable, "it keeps its refs as a reftable");
  return git;
}

Result<std::string> RealGit::run(std::vector<std::string> words, std::string_view input, os::Variables more) const {
  more.merge(variables_for(*this));
  words.insert(words.begin(), {"-c", fmt::format("core.filesRefLockTimeout={}", lock_patience.count())});
  // It is not cancelled: what a command has committed is taken over also after an interrupt.
  return run_git({root, std::move(words), input, std::move(more)}, {});
}

Result<> RealGit::take_objects(const Path& folder, const std::set<std::string>& tips) const {
  const os::Variables there = {{"GIT_OBJECT_DIRECTORY", folder}};
  const std::string listing = TRY(
      run({"cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname) %(objecttype)"}, "", there));
  const Result<> whole = store_objects(*this, folder, listing);
  if (whole) return {};
  // A shallow fetch, or one odd commit in a fetched history, must not take the command's own work with it.
  std::string blobs;
  for (const std::string_view line : split_lines(listing)) {
    if (line.ends_with(" blob")) blobs += fmt::format("{}\n", line);
  }
  TRY(store_objects(*this, folder, blobs));
  TRY(os::replace_file(folder / "info/alternates", (common / "objects").native() + '\n', os::Durable::no));
  for (const std::string& tip : TRY(missing(tips))) {
    if (const auto needed = run({"rev-list", "--objects", "--no-object-names", tip, "--not", "--all", "--"}, "", there))
      (void)store_objects(*this, folder, *needed);
  }
  return whole;
}

Result<std::set<std::string>> RealGit::missing(const std::set<std::string>& ids) const {
  std::set<std::string> lacking;
  if (ids.empty()) return lacking;
  const std::string answers =
      TRY(run({"cat-file", "--batch-check"}, join(std::vector(ids.begin(), ids.end()), "\n") + '\n'));
  for (const std::string_view line : split_lines(answers)) {
    if (line.ends_with(" missing")) lacking.emplace(line.substr(0, line.find(' ')));
  }
  return lacking;
}

Result<RealGit::Index> RealGit::index_in(const Path& file) const {
  Index index;
  if (!os::exists(file)) return index;
  const std::string listing = TRY(run({"ls-files", "--stage", "-t", "-z"}, "", {{"GIT_INDEX_FILE", file}}));
  for (const std::string_view entry : split(listing, '\0')) {
    const std::size_t tab = entry.find('\t');
    if (tab != std::string_view::npos)
      index[std::string(entry.substr(tab + 1))] += fmt::format("{}\n", entry.substr(0, tab));
  }
  // Only an index of version 3 or later has room for the flag of `git add -N`.
  std::string header(8, '\0');
  if (TRY(os::read_some(TRY(os::open_to_read(file)).get(), header)) < 8 || header[7] < 3) return index;
  const std::string empty_tree(trim(TRY(run({"hash-object", "-t", "tree", "--stdin"}))));
  const std::string staged = TRY(run({"diff-index", "--cached", "--ita-invisible-in-index", "--ignore-submodules=none",
                                      "--name-only", "-z", empty_tree},
                                     "", {{"GIT_INDEX_FILE", file}}));
  Index kept;
  for (const std::string_view path : split(staged, '\0')) kept.insert(index.extract(std::string(path)));
  return kept;
}

Result<> RealGit::update_index(const Path& file, std::string_view entries, std::string_view sparse) const {
  // Git reads files here, and a filter of the user's may name a script that a command can write.
  std::vector<std::string> without_filters;
  const std::string names = TRY(run({"config", "--list", "--name-only", "-z"}));
  for (const std::string_view name : split(names, '\0')) {
    if (name.starts_with("filter.")) without_filters.push_back(fmt::format("--config-env={}=ADZE_NOTHING", name));
  }
  const os::Variables variables = {{"ADZE_NOTHING", ""}, {"GIT_INDEX_FILE", file}};
  const auto update = [&](std::vector<std::string> words, std::string_view input) {
    words.insert(words.begin(), "update-index");
    words.insert(words.begin(), without_filters.begin(), without_filters.end());
    const auto done = run(words, input, variables);
    return !done && !is_index_locked() ? run(words, input, variables) : done;
  };
  TRY(update({"-z", "--index-info"}, entries));
  if (!sparse.empty()) TRY(update({"-z", "--skip-worktree", "--stdin"}, sparse));
  // Without the files' times, `git merge --abort` takes each new entry for changed. Any `git status` would add them
  // too.
  (void)update({"-q", "--unmerged", "--ignore-submodules", "--ignore-missing", "--refresh"}, "");
  return {};
}

bool RealGit::is_index_locked() const {
  for (const Deadline deadline = after(lock_patience); os::exists(own / "index.lock");
       sleep_until(after(Millis(20)), {})) {
    if (Clock::now() >= deadline) return true;
  }
  return false;
}

Result<std::set<std::string>> RealGit::gitlinks() const {
  std::set<std::string> paths;
  // Most indexes do not hold the bytes of that mode, and then no git has to start.
  const auto bytes = os::read_regular_file(own / "index", std::size_t{256} << 20);
  if (bytes && !bytes->contains(std::string_view("\0\0\xE0\0", 4)) && !bytes->contains(std::string_view("link\0", 5)))
    return paths;
  for (const auto& [path, lines] : TRY(index_in(own / "index"))) {
    if (lines.contains(fmt::format(" {} ", gitlink_mode))) paths.insert(path);
  }
  return paths;
}

Result<std::string> RealGit::new_gitlink(std::string_view commits, const std::set<std::string>& known) const {
  // A tag may also name a tree or a blob, which no checkout takes.
  const std::string changes =
      TRY(run({"log", "--format=", "--raw", "--root", "-m", "-z", "--no-renames", "--no-ext-diff", "--no-textconv",
               "--no-show-signature", "--ignore-submodules=none", "--diff-merges=separate", "--no-relative", "--stdin",
               "--not", "--all", "--"},
              commits));
  const auto parts = split(changes, '\0');
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const auto words = split(trim(parts[i]), ' ');
    if (words.size() != 5 || !words[0].starts_with(':')) continue;
    std::string path(parts[++i]);
    if (words[1] == gitlink_mode && !known.contains(path)) return path;
  }
  return "";
}

std::vector<Path> RealGit::obeyed_places() const {
  const std::string listing = run({"config", "--list", "--show-origin", "-z"}).value_or("");
  const auto parts = split(listing, '\0');
  std::set<Path> places;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    if (!parts[i].starts_with("file:")) continue;
    places.insert(root / parts[i].substr(5));
    if (parts[i + 1].starts_with("core.hookspath\n"))
      places.insert(root / os::expand_home(std::string(parts[i + 1].substr(15))));
  }
  std::vector<Path> real;
  for (const Path& place : places) {
    if (os::exists(place)) real.push_back(real_path(place));
  }
  return real;
}

std::set<std::string> RealGit::branches_in_use() const {
  std::vector<Path> folders = os::list_folder(common / "worktrees");
  if (common.filename() == ".git") folders.push_back(common);
  std::set<std::string> branches;
  for (const Path& folder : folders) {
    if (const std::string head = small_file(folder / "HEAD"); folder != own && head.starts_with("ref: "))
      branches.emplace(trim(head.substr(5)));
  }
  return branches;
}

}  // namespace adze

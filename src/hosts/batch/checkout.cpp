#include "hosts/batch/checkout.hpp"

#include "base/text.hpp"
#include "os/debug_log.hpp"
#include "os/disk.hpp"
#include "workspace/git.hpp"

namespace adze::batch {

Result<std::string> reach_repository(const Path& folder, std::vector<std::string> words, const Cancel& cancel) {
  GitCall call{folder, std::move(words)};
  const os::SessionEnvironment whole;
  for (auto& [name, value] : os::child_environment({}, &whole)) {
    if (os::is_named_like_a_key(name)) call.environment[name] = std::move(value);
  }
  return run_git(call, cancel);
}

Result<std::string> fetch_commit(const Path& folder, const std::string& repo, std::string ref, const Cancel& cancel) {
  const auto fetch = [&](const std::string& from) {
    return reach_repository(
        folder, {"fetch", "-q", "--no-tags", "--no-auto-maintenance", "--update-shallow", "--", from, ref}, cancel);
  };
  // A server knows only whole names. One such as `main~3` or a short hash needs the repository at hand.
  if (const auto fetched = fetch(repo); !fetched) {
    Path whole = repo;
    if (!os::is_folder(whole)) {
      whole = folder.native() + ".mirror";
      if (!reach_repository(folder, {"clone", "-q", "--mirror", "--", repo, whole}, cancel))
        return std::unexpected(fetched.error());
    }
    const auto commit = ask_git(whole, {"rev-parse", "-q", "--verify", ref + "^{commit}"}, cancel);
    if (commit) ref = *commit;
    const auto again = commit ? fetch(whole) : fetched;
    if (whole != repo) os::remove_tree(whole);
    TRY(again);
  }
  return ask_git(folder, {"rev-parse", "--verify", "FETCH_HEAD^{commit}"}, cancel);
}

Result<Checkout> Checkout::of(const std::string& repo, const std::string& ref, const Path& scratch,
                              const Cancel& cancel) {
  Checkout made;
  made.folder_ = scratch / "work";
  made.own_git_ = scratch / "git";
  TRY(ask_git(scratch, {"init", "-q", "--template=", "-b", "main", "work"}, cancel));
  made.start_ = made.commit_ = TRY(fetch_commit(made.folder_, repo, ref, cancel));
  TRY(reach_repository(made.folder_, {"reset", "-q", "--hard", made.commit_}, cancel));
  const Path git = made.folder_ / ".git";
  os::remove_file(git / "FETCH_HEAD");  // it would tell the model where the later history is

  // Objects are never changed in place, so they can be shared.
  using enum std::filesystem::copy_options;
  TRY(os::make_private_folders(made.own_git_));
  for (const Path& part : os::list_folder(git)) {
    std::error_code failed;
    std::filesystem::copy(part, made.own_git_ / part.filename(),
                          part.filename() == "objects" ? recursive | create_hard_links : recursive, failed);
    if (failed) return os::system_error(part.native(), failed.value());
  }
  // git trusts the index for files that are older than it, so the copy must not look newer.
  std::error_code unknown;
  last_write_time(made.own_git_ / "index", last_write_time(git / "index", unknown), unknown);
  return made;
}

Result<std::string> Checkout::git(std::vector<std::string> words, const Cancel& cancel) const {
  const os::Variables places = {{"GIT_DIR", own_git_}, {"GIT_WORK_TREE", folder_}};
  return std::string(trim(TRY(run_git({.folder = folder_, .words = std::move(words), .environment = places}, cancel))));
}

Result<> Checkout::start_here(const Cancel& cancel) {
  TRY(git({"add", "-A"}, cancel));
  start_ = TRY(git({"write-tree"}, cancel));
  return {};
}

Result<> Checkout::write_patch(const Path& file, const Cancel& cancel) const {
  const auto write_since = [&](const std::string& start) {
    return git({"diff-index", "--cached", "--binary", "--output=" + file.native(), start, "--"}, cancel);
  };
  TRY(git({"add", "-A"}, cancel));
  TRY(write_since(start_));
  if (start_ == commit_ || os::file_size(file) == 0) return {};
  // Where `setup` changed the same files, the patch is moved onto the commit if it can be.
  TRY(git({"read-tree", commit_}, cancel));
  if (git({"apply", "--cached", "--3way", "--whitespace=nowarn", file}, cancel)) TRY(write_since(commit_));
  return {};
}

}  // namespace adze::batch

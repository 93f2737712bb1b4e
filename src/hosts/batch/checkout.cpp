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
  if (repo.starts_with('/') && !os::exists(repo) && !os::exists(repo + ".git"))
    return fail(Code::not_found, "There is no repository {}.", repo);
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

Result<std::string> fetch_into_new(const Path& folder, bool bare, const std::string& repo, const std::string& ref,
                                   const Cancel& cancel) {
  const auto fetch_with = [&](const char* hash) -> Result<std::string> {
    os::remove_tree(folder);
    // git fetches only between repositories of one hash, and the sandbox cannot commit to a reftable.
    GitCall init{.folder = folder.parent_path(),
                 .words = {"init", "-q", "--template=", "-b", "main", folder.filename()},
                 .environment = {{"GIT_DEFAULT_HASH", hash}, {"GIT_DEFAULT_REF_FORMAT", "files"}}};
    if (bare) init.words.emplace_back("--bare");
    TRY(run_git(init, cancel));
    return fetch_commit(folder, repo, ref, cancel);
  };
  auto commit = fetch_with("sha1");
  constexpr std::size_t sha256_digits = 64;
  if (commit || reach_repository(folder, {"ls-remote", "--", repo}, cancel).value_or("").find('\t') != sha256_digits)
    return commit;
  return fetch_with("sha256");
}

Result<Checkout> Checkout::of(const std::string& repo, const std::string& ref, const Path& scratch,
                              const Cancel& cancel) {
  Checkout made;
  made.folder_ = scratch / "work";
  made.own_git_ = scratch / "git";
  made.start_ = made.commit_ = TRY(fetch_into_new(made.folder_, false, repo, ref, cancel));
  // The patch is of the repository's own bytes, whatever line ends the user likes.
  TRY(os::write_all(TRY(os::open_to_append(made.folder_ / ".git/config")).get(),
                    "[core]\n\tautocrlf = false\n\tsafecrlf = false\n"));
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

Result<std::vector<std::string>> Checkout::stage_all(const Cancel& cancel) const {
  const std::string untracked = TRY(git({"ls-files", "--others", "--exclude-standard", "-z"}, cancel));
  std::vector<std::string> nested;
  std::vector<std::string> words = {"add", "-A", "--", "."};
  for (const std::string_view path : split(untracked, '\0')) {
    if (path.ends_with('/')) words.push_back(":(exclude,literal)" + nested.emplace_back(path));
  }
  TRY(git(std::move(words), cancel));
  return nested;
}

Result<> Checkout::start_here(bool after_setup, const Cancel& cancel) {
  // A file that was committed against its attributes, as with CRLF, looks changed from the start.
  if (!after_setup && !os::exists(folder_ / ".gitattributes")) return {};
  after_setup_ = after_setup;
  of_setup_ = TRY(stage_all(cancel));
  start_ = TRY(git({"write-tree"}, cancel));
  return {};
}

Result<std::string> Checkout::write_patch(const Path& file, const Cancel& cancel) const {
  const auto write_since = [&](const std::string& start) {
    return git({"diff-index", "--cached", "--binary", "--output=" + file.native(), start, "--"}, cancel);
  };
  std::vector<std::string> nested = TRY(stage_all(cancel));
  std::erase_if(nested, [&](const std::string& path) { return std::ranges::count(of_setup_, path) > 0; });
  std::string left_out = nested.empty() ? ""
                                        : fmt::format("The patch leaves out {}, since it is a repository of its own.",
                                                      excerpt(join(nested, ", "), 200));
  TRY(write_since(start_));
  if (start_ == commit_ || os::file_size(file) == 0) return left_out;
  // Where `setup` changed the same files, the patch is moved onto the commit if it can be.
  const std::string whole = TRY(git({"write-tree"}, cancel));
  TRY(git({"read-tree", commit_}, cancel));
  if (!git({"apply", "--cached", "--3way", "--whitespace=nowarn", file}, cancel)) {
    if (after_setup_)
      return "The patch changes what `setup` made, so it applies only after that, and cannot be pushed.";
    TRY(git({"read-tree", whole}, cancel));
  }
  TRY(write_since(commit_));
  return left_out;
}

}  // namespace adze::batch

#include "policy/sandbox/git/private_git.hpp"

#include "base/text.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

// These stay the real ones, read-only and at their usual paths, since links in them are relative.
constexpr std::array shown_folders = {"hooks", "modules", "lfs"};

// They tie the private folder to the real one.
constexpr std::array links_out = {"commondir", "objects/info/alternates"};

bool differs(const GitStamps& one, const GitStamps& other, const std::string& name) {
  return one.contains(name) != other.contains(name) || (one.contains(name) && one.at(name) != other.at(name));
}

std::set<std::string> differences(const GitStamps& one, const GitStamps& other) {
  std::set<std::string> names;
  for (const auto* stamps : {&one, &other}) {
    for (const auto& [name, stamp] : *stamps) {
      if (differs(one, other, name)) names.insert(name);
    }
  }
  return names;
}

bool holds_refs(std::string_view name) { return name == "HEAD" || name == "packed-refs" || name.starts_with("refs/"); }

Result<GitFiles> empty_folder(const Path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
  TRY(os::make_private_folders(path));
  return GitFiles::open(path, path);
}

// A split index is whole only with the file that it shares.
Result<> copy_index(const GitFiles& from, const GitStamps& stamps, const GitFiles& to) {
  for (const auto& [name, stamp] : stamps) {
    if (name == "index" || name.starts_with("sharedindex.")) TRY(to.copy_from(from, name));
  }
  return {};
}

}  // namespace

// A process that still runs keeps the old folder, and can do no harm in it.
Result<> PrivateGit::start_anew() {
  folder_ = home_ / std::to_string(++generation_);
  GitFiles files = TRY(empty_folder(folder_));
  TRY(empty_folder(home_ / "agreed"));
  for (const char* name : {"refs/heads", "refs/tags", "objects/pack", "info"})
    TRY(os::make_private_folders(folder_ / name));
  for (const char* name : shown_folders) TRY(os::make_private_folders(folder_ / name));
  TRY(files.write("objects/info/alternates", (view_of_real() / "objects").native() + '\n'));
  TRY(files.write("packed-refs", ""));
  // With this file taken, a stray write cannot send git to another folder.
  TRY(files.write("commondir", ".\n", 0444));
  ours_ = files.stamps();
  theirs_.clear();
  refs_.clear();
  files_ = std::move(files);
  return {};
}

void PrivateGit::take_over(Remarks& remarks) {
  if (!files_) return;
  const GitStamps now = files_->stamps();
  if (now == ours_) return;
  const bool is_whole = now.contains("HEAD") && now.contains("packed-refs") &&
                        std::ranges::none_of(links_out, [&](const char* name) { return differs(now, ours_, name); });
  const std::size_t told = remarks.size();
  Result<> taken =
      is_whole ? take_changes(now, remarks) : fail(Code::failed, "The command has broken its copy of the git folder.");
  // The user's own git holds a lock only for a moment.
  for (int tries = 0; !taken && taken.error().message.contains(".lock") && tries < 10; ++tries) {
    sleep_until(after(Millis(200)), {});
    remarks.resize(told);
    taken = take_changes(now, remarks);
  }
  if (!taken)
    remarks.push_back(fmt::format(
        "Not all that git did in the sandbox has reached the repository. {} The files are as the command left them.",
        taken.error().message));
  // After a refusal the command must see the repository as it really is.
  const auto is_refusal = [](const std::string& remark) {
    return !remark.starts_with("The commits of") && !remark.starts_with("Changes to") &&
           !remark.starts_with("The rebase");
  };
  if (std::any_of(remarks.begin() + static_cast<std::ptrdiff_t>(told), remarks.end(), is_refusal)) files_.reset();
}

Result<> PrivateGit::take_changes(const GitStamps& now, Remarks& remarks) {
  // Git writes objects before what names them, so they are read last.
  const GitRefs refs = files_->refs(now);
  const GitFiles staging = TRY(empty_folder(home_ / "staging"));
  const bool has_new_index = now.contains("index") && differs(now, ours_, "index");
  if (has_new_index) TRY(copy_index(*files_, now, staging));
  const std::vector<std::string> objects = files_->object_files();
  for (const std::string& name : objects) TRY(staging.copy_from(*files_, name));
  if (!objects.empty()) TRY(git_.take_objects(home_ / "staging/objects"));

  const GitFiles real = TRY(GitFiles::open(git_.own, git_.common));
  const GitStamps theirs = real.stamps();
  if (refs != refs_) TRY(take_over_refs(git_, real.refs(theirs), refs_, refs, remarks));
  refs_ = refs;
  if (has_new_index) {
    TRY(take_over_index(git_, TRY(git_.index_in(home_ / "agreed/index")), TRY(git_.index_in(home_ / "staging/index")),
                        remarks));
    TRY(copy_index(staging, now, TRY(empty_folder(home_ / "agreed"))));
  }
  TRY(take_state(real, now, remarks));
  if (differs(now, ours_, "config") && files_->read("config").value_or("") != real.read("config").value_or(""))
    remarks.emplace_back("Changes to git's settings hold only in the sandbox, for this session.");

  // Where only adze has changed the real file, the command's own stays: it knows the files' times, and has each step in
  // its log.
  const GitStamps afterwards = real.stamps();
  for (const std::string& name : differences(theirs, afterwards)) {
    if (holds_refs(name) || differs(theirs, theirs_, name)) continue;
    afterwards.contains(name) ? (void)(theirs_[name] = afterwards.at(name)) : (void)theirs_.erase(name);
  }
  for (const std::string& name : objects) files_->remove(name);
  ours_ = now;
  return {};
}

// So that the user can finish or abort a merge or a rebase that a command has begun.
Result<> PrivateGit::take_state(const GitFiles& real, const GitStamps& now, Remarks& remarks) const {
  std::map<std::string, std::string> contents;
  bool harmless = true;
  for (const auto& [name, stamp] : now) {
    if (!is_operation_state(name)) continue;
    const std::string& content = contents[name] = TRY(files_->read(name));
    // What came from the real folder is the user's own.
    harmless = harmless && (is_harmless_state(name, content) || real.read(name) == content);
  }
  bool told = false;
  for (const std::string& name : differences(now, ours_)) {
    const bool users_is_new =
        real.stamp(name) != (theirs_.contains(name) ? std::optional(theirs_.at(name)) : std::nullopt);
    if (!is_operation_state(name) || users_is_new) continue;
    if (!now.contains(name)) {
      real.remove(name);
    } else if (harmless || !name.contains('/')) {
      TRY(real.write(name, contents[name]));
    } else if (!std::exchange(told, true)) {
      remarks.emplace_back(
          "The rebase or other operation that is under way can be continued only in the sandbox. Finish or abort it.");
    }
  }

  // The stash is a list only by its log, in which one can be dropped while the ref stays.
  const std::string log = "logs/refs/stash";
  if (!now.contains(log) || !differs(now, ours_, log) || !refs_.contains("refs/stash") ||
      real.refs(real.stamps())["refs/stash"] != refs_.at("refs/stash"))
    return {};
  const std::string entries = TRY(files_->read(log));
  const auto ids_in = [](const std::string& text) {
    std::set<std::string> ids;
    for (const std::string_view line : split_lines(text)) ids.emplace(line.substr(line.find(' ') + 1, line.find(' ')));
    return ids;
  };
  const std::set<std::string> ids = ids_in(entries);
  const std::set<std::string> earlier = ids_in(os::read_regular_file(home_ / "stash", max_message_bytes).value_or(""));
  const auto is_ours = [&](const std::string& id) { return ids.contains(id) || earlier.contains(id); };
  if (!std::ranges::all_of(ids_in(real.read(log).value_or("")), is_ours) || !std::ranges::all_of(ids, is_object_id) ||
      !TRY(git_.missing(ids)).empty())
    return {};
  for (const std::string& id : ids) {
    if (!earlier.contains(id) && !TRY(git_.new_gitlink(id, gitlinks_)).empty()) return {};
  }
  TRY(os::replace_file(home_ / "stash", entries, os::Durable::no));
  return real.write(log, entries);
}

Result<> PrivateGit::refresh() {
  if (!files_) TRY(start_anew());
  const GitFiles real = TRY(GitFiles::open(git_.own, git_.common));
  const GitStamps theirs = real.stamps();
  // While a command is at work in it, nothing is put in. What collides then is sorted out when it is taken over.
  if (theirs == theirs_ || files_->stamps() != ours_) return {};
  const std::set<std::string> changed = differences(theirs, theirs_);
  if (std::ranges::any_of(changed, holds_refs)) TRY(copy_refs(real, theirs));
  for (const std::string& name : changed) {
    if (holds_refs(name) || std::ranges::count(links_out, name) > 0) continue;
    // The user's git may have removed it since the look.
    if (!theirs.contains(name) || !files_->copy_from(real, name)) files_->remove(name);
    const auto stamp = files_->stamp(name);
    stamp ? (void)(ours_[name] = *stamp) : (void)ours_.erase(name);
    if (name == "logs/refs/stash")
      TRY(os::replace_file(home_ / "stash", real.read(name).value_or(""), os::Durable::no));
  }
  if (changed.contains("index")) {
    TRY(copy_index(*files_, ours_, TRY(empty_folder(home_ / "agreed"))));
    gitlinks_ = TRY(git_.gitlinks());
  }
  theirs_ = theirs;
  return {};
}

// All go into one file, however many the real folder has.
Result<> PrivateGit::copy_refs(const GitFiles& real, const GitStamps& theirs) {
  GitRefs refs = real.refs(theirs);
  std::string packed;
  GitRefs loose;
  for (const auto& [name, value] : refs) {
    name != "HEAD" && is_object_id(value) ? (void)(packed += fmt::format("{} {}\n", value, name))
                                          : (void)(loose[name] = value + '\n');
  }
  loose["packed-refs"] = std::move(packed);
  for (const auto& [name, content] : loose) {
    if (ours_.contains(name) && files_->read(name) == content) continue;
    TRY(files_->write(name, content));
    if (const auto stamp = files_->stamp(name)) ours_[name] = *stamp;
  }
  std::erase_if(ours_, [&](const auto& file) {
    const std::string& name = file.first;
    const bool is_only_ours = name.starts_with("refs/bisect/") || name.starts_with("refs/rewritten/");
    if (!name.starts_with("refs/") || loose.contains(name) || is_only_ours || files_->stamp(name) != file.second)
      return false;
    files_->remove(name);
    return true;
  });
  refs_ = std::move(refs);
  return {};
}

void PrivateGit::mount(Mounts& mounts, bool writable) const {
  if (!files_) return;
  mounts.bind(git_.common, view_of_real(), false);
  mounts.bind(folder_, git_.own, writable);
  for (const char* name : shown_folders) {
    if (os::is_folder(git_.common / name)) mounts.bind(real_path(git_.common / name), git_.own / name, false);
  }
  // The user's `git status` looks into a submodule's folder, so no command may put a repository where none is yet.
  for (const std::string& path : gitlinks_) {
    const Path place = git_.root / path;
    if (real_path(place) == place && !os::exists(place / ".git")) mounts.freeze(place);
  }
}

}  // namespace adze

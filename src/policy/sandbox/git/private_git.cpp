#include "policy/sandbox/git/private_git.hpp"

#include "base/text.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

// These stay the real ones, at their usual paths, since links in them are relative. They are read-only also where the
// repository has none, so that a command fails instead of storing what would be lost.
constexpr auto shown_folders = std::to_array<std::string_view>({"hooks", "modules", "lfs", "worktrees"});

// A command's changes to these are never carried over.
constexpr std::array settings_files = {"config",       "config.worktree", "shallow",
                                       "info/exclude", "info/attributes", "info/sparse-checkout"};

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

// The objects are copied first, so that no command can change one between the check and the store.
Result<> take_objects(const RealGit& git, const GitFiles& from, std::span<const std::string> objects,
                      const GitRefs& refs, const Path& home, GitReport& report) {
  if (objects.empty()) return {};
  const GitFiles staging = TRY(empty_folder(home / "objects"));
  for (const std::string& name : objects) TRY(staging.copy_from(from, name));
  std::set<std::string> tips;
  for (const auto& [name, value] : refs) {
    if (is_object_id(value)) tips.insert(value);
  }
  for (const LogEntry& entry : entries_of(from.read(stash_log).value_or(""))) tips.insert(entry.id);
  if (const Result<> taken = git.take_objects(home / "objects/objects", tips); !taken)
    report.refuse(taken.error().message);
  return {};
}

// Nothing else holds the uncommitted work that a merge or a rebase has put aside.
Result<> keep_autostash(const RealGit& git, const GitFiles& files, GitReport& report) {
  for (const char* name : {"MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"})
    TRY(keep_if_unreachable(git, "autostash", std::string(trim(files.read(name).value_or(""))), report));
  return {};
}

Result<> salvage_folder(const RealGit& git, const Path& folder, GitReport& report) {
  const GitFiles files = TRY(GitFiles::open(folder, folder));
  const GitFiles real = TRY(GitFiles::open(git.own, git.common));
  const GitRefs refs = files.refs(files.stamps());
  TRY(take_objects(git, files, files.object_files(), refs, folder.parent_path().parent_path(), report));
  GitRefs users = real.refs(real.stamps());
  for (const auto& [name, value] : refs) {
    if ((name == "HEAD" || name.starts_with("refs/heads/") || name.starts_with("refs/tags/")) && value != users[name])
      TRY(keep_if_unreachable(git, name, value, report));
  }
  const std::vector<LogEntry> known = entries_of(real.read(stash_log).value_or(""));
  for (const LogEntry& entry : entries_of(files.read(stash_log).value_or(""))) {
    if (std::ranges::count(known, entry) == 0) TRY(keep_if_unreachable(git, "stash", entry.id, report));
  }
  return keep_autostash(git, files, report);
}

}  // namespace

void PrivateGit::salvage(const Path& home, Remarks& remarks) {
  const auto root = os::read_regular_file(home / "root", max_message_bytes);
  const auto git = root ? RealGit::of(*root) : std::unexpected(root.error());
  GitReport report{remarks};
  for (const Path& folder : git ? os::list_folder(home / "folders") : std::vector<Path>()) {
    if (const Result<> saved = salvage_folder(*git, folder, report); !saved)
      report.tell(
          fmt::format("Commits that were made in the sandbox for {} may be lost. {}", *root, saved.error().message));
  }
}

void PrivateGit::finish(Remarks& remarks) const {
  if (files_ && files_->stamps() == waiting_)
    remarks.push_back(fmt::format("What git did in the sandbox never reached {}, since its index stayed locked.",
                                  git_.root.native()));
  if (generation_ > 1 || !files_ || files_->stamps() != ours_) salvage(home_, remarks);
}

// A process that still runs keeps the old folder, and can do no harm in it.
Result<> PrivateGit::start_anew() {
  folder_ = home_ / "folders" / std::to_string(++generation_);
  GitFiles files = TRY(empty_folder(folder_));
  TRY(empty_folder(home_ / "agreed"));
  TRY(os::replace_file(home_ / "root", git_.root.native(), os::Durable::no));
  for (const char* name : {"refs/heads", "refs/tags", "objects/pack", "info"})
    TRY(os::make_private_folders(folder_ / name));
  for (const std::string_view name : shown_folders) TRY(os::make_private_folders(folder_ / name));
  TRY(files.write("objects/info/alternates", (view_of_real() / "objects").native() + '\n'));
  TRY(os::make_private_folders(home_ / "empty"));
  TRY(files.write("packed-refs", ""));
  // With this file taken, a stray write cannot send git to another folder.
  TRY(files.write("commondir", ".\n", 0444));
  ours_ = files.stamps();
  theirs_.clear();
  refs_.clear();
  stash_.clear();
  files_ = std::move(files);
  return {};
}

void PrivateGit::take_over(Remarks& remarks) {
  if (!files_) return;
  const GitStamps now = files_->stamps();
  if (now == ours_ || (now == waiting_ && os::exists(git_.own / "index.lock"))) return;
  const bool is_whole = now.contains("HEAD") && now.contains("packed-refs") &&
                        std::ranges::none_of(links_out, [&](const char* name) { return differs(now, ours_, name); });
  GitReport report{remarks};
  const Result<> taken =
      is_whole ? take_changes(now, report) : fail(Code::failed, "The command has broken its copy of the git folder.");
  withheld_.insert(report.withheld.begin(), report.withheld.end());
  if (!taken) {
    report.tell(
        fmt::format("Not all that git did in the sandbox has reached the repository. {} The files are as the "
                    "command left them. Look at `git status` before you commit.",
                    taken.error().message));
    salvage(home_, remarks);
    files_.reset();
  } else if (report.refused) {
    // No real file has these stamps, so each is brought in anew. A process that still runs keeps its folder that way.
    for (const auto& [name, stamp] : now) {
      if (std::ranges::count(settings_files, name) == 0 && !is_operation_state(name)) theirs_[name] = stamp;
    }
    std::erase_if(theirs_, [&](const auto& file) { return !now.contains(file.first); });
  }
}

Result<> PrivateGit::take_changes(const GitStamps& now, GitReport& report) {
  // Git writes objects before what names them, so they are read last.
  const GitRefs refs = files_->refs(now);
  const std::vector<LogEntry> stash = entries_of(files_->read(stash_log).value_or(""));
  const std::string log = differs(now, ours_, "logs/HEAD") ? files_->read("logs/HEAD").value_or("") : "";
  const GitFiles staging = TRY(empty_folder(home_ / "staging"));
  const bool has_new_index = now.contains("index") && differs(now, ours_, "index");
  if (has_new_index) TRY(copy_index(*files_, now, staging));
  const std::vector<std::string> objects = files_->object_files();
  TRY(take_objects(git_, *files_, objects, refs, home_, report));

  const auto before = has_new_index ? TRY(git_.index_in(home_ / "agreed/index")) : RealGit::Index();
  const auto after = has_new_index ? TRY(git_.index_in(home_ / "staging/index")) : RealGit::Index();
  // If the refs moved without the index, the next commit would undo this one.
  if (before != after && git_.is_index_locked()) {
    if (std::exchange(waiting_, now) != now)
      report.tell(
          fmt::format("What git did stays in the sandbox for now, since {} is there. adze carries it over once "
                      "the user's git has ended, or they have removed that file.",
                      (git_.own / "index.lock").native()));
    report.refused = false;
    return {};
  }
  const GitFiles real = TRY(GitFiles::open(git_.own, git_.common));
  const GitStamps theirs = real.stamps();
  if (refs != refs_) TRY(take_refs(git_, real.refs(theirs), refs_, refs, report));
  const std::size_t logged = ours_.contains("logs/HEAD") ? ours_.at("logs/HEAD").size : 0;
  TRY(take_steps(git_, entries_of(std::string_view(log).substr(std::min(logged, log.size())))));
  if (stash != stash_) TRY(take_stash(git_, real, stash_, stash, report));
  if (before != after) {
    TRY(take_index(git_, differs(theirs, theirs_, "index") ? TRY(git_.index_in(git_.own / "index")) : before, before,
                   after, report));
    TRY(copy_index(staging, now, TRY(empty_folder(home_ / "agreed"))));
  }
  TRY(take_state(real, now, report));
  tell_what_stays(real, now, report);

  // Where only adze has changed the real file, the command's own stays: it knows the files' times, and has each step in
  // its log.
  const GitStamps afterwards = real.stamps();
  for (const std::string& name : differences(theirs, afterwards)) {
    if (holds_refs(name) || differs(theirs, theirs_, name)) continue;
    afterwards.contains(name) ? (void)(theirs_[name] = afterwards.at(name)) : (void)theirs_.erase(name);
  }
  for (const std::string& name : objects) files_->remove(name);
  refs_ = refs;
  stash_ = stash;
  waiting_.clear();
  ours_ = now;
  return {};
}

// So that the user can finish or abort a merge or a rebase that a command has begun.
Result<> PrivateGit::take_state(const GitFiles& real, const GitStamps& now, GitReport& report) const {
  const std::set<std::string> changed = differences(now, ours_);
  if (std::ranges::none_of(changed, is_operation_state)) return {};
  std::map<std::string, std::string> contents;
  bool harmless = true;
  std::string commits;
  for (const auto& [name, stamp] : now) {
    if (!is_operation_state(name)) continue;
    const std::string& content = contents[name] = TRY(files_->read(name));
    // What came from the real folder is the user's own.
    if (real.read(name) == content) continue;
    harmless = harmless && is_harmless_state(name, content);
    commits += commits_in_state(name, content);
  }
  // The user's `git merge --abort` would stage a submodule that is in an autostash.
  const bool is_sound = commits.empty() || git_.new_gitlink(commits, TRY(git_.gitlinks())) == std::string();
  bool told = false;
  for (const std::string& name : changed) {
    const bool users_is_new =
        real.stamp(name) != (theirs_.contains(name) ? std::optional(theirs_.at(name)) : std::nullopt);
    if (!is_operation_state(name) || users_is_new) continue;
    if (!now.contains(name)) {
      real.remove(name);
    } else if (is_sound && (harmless || !name.contains('/'))) {
      TRY(real.write(name, contents[name]));
    } else if (name != "ORIG_HEAD" && !std::exchange(told, true)) {
      report.tell(
          "The rebase or other operation that is under way can be continued only in the sandbox. Finish or abort it.");
      TRY(keep_autostash(git_, *files_, report));
    }
  }
  return {};
}

void PrivateGit::tell_what_stays(const GitFiles& real, const GitStamps& now, GitReport& report) const {
  for (const char* name : settings_files) {
    if (differs(now, ours_, name) && files_->read(name).value_or("") != real.read(name).value_or(""))
      report.tell(fmt::format(
          "The change to .git/{} holds only in the sandbox, until this session ends or the user changes that file.",
          name));
  }
  if (now.contains("refs/bisect/bad") && !ours_.contains("refs/bisect/bad"))
    report.tell(
        "The bisect is known only in the sandbox. End it with `git bisect reset`, or the user is left on a detached "
        "HEAD.");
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
    if (name == stash_log) stash_ = entries_of(files_->read(name).value_or(""));
  }
  if (changed.contains("config")) obeyed_ = git_.obeyed_places();
  if (changed.contains("index")) {
    TRY(copy_index(*files_, ours_, TRY(empty_folder(home_ / "agreed"))));
    gitlinks_ = TRY(git_.gitlinks());
    TRY(restore_withheld());
  }
  theirs_ = theirs;
  return {};
}

// Without them in its index, the sandbox's next commit would delete these submodules.
Result<> PrivateGit::restore_withheld() {
  std::string entries;
  std::erase_if(withheld_, [&](const std::string& path) {
    const auto entry = git_.run({"--literal-pathspecs", "ls-tree", "-z", "HEAD", "--", path});
    if (gitlinks_.contains(path) || !entry || !entry->starts_with("160000 ")) return true;
    entries += *entry;
    return false;
  });
  if (entries.empty()) return {};
  TRY(git_.update_index(home_ / "agreed/index", entries));
  TRY(files_->copy_from(TRY(GitFiles::open(home_ / "agreed", home_ / "agreed")), "index"));
  if (const auto stamp = files_->stamp("index")) ours_["index"] = *stamp;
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

    if (!name.starts_with("refs/") || loose.contains(name) || is_working_ref(name) ||
        files_->stamp(name) != file.second)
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
  for (const std::string_view name : shown_folders) {
    // A linked worktree would find itself among the others, and take its own branch for theirs.
    const bool is_real = os::is_folder(git_.common / name) && (name != "worktrees" || git_.own == git_.common);
    mounts.bind(is_real ? real_path(git_.common / name) : home_ / "empty", git_.own / name, false);
  }
  // The user's `git status` looks into a submodule's folder, so no command may put a repository where none is yet.
  for (const auto* paths : {&gitlinks_, &withheld_}) {
    for (const std::string& path : *paths) {
      const Path place = git_.root / path;
      if (real_path(place) == place && !os::exists(place / ".git")) mounts.freeze(place);
    }
  }
  for (const Path& place : obeyed_) {
    if (!is_within(place, git_.common) && !is_within(git_.root, place)) mounts.freeze(place);
  }
}

}  // namespace adze

#include "policy/commands/places.hpp"

#include <fnmatch.h>

#include <algorithm>
#include "base/text.hpp"
#include "policy/secrets.hpp"
#include "policy/table.hpp"

namespace adze::commands {
namespace {

constexpr std::size_t max_path_length = 4095;

bool has_wildcard(std::string_view name) { return name.find_first_of("*?[") != std::string_view::npos; }

bool matches_name(const Path& pattern, const Path& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

// Whether `path` is `inner`, or a folder above it.
bool holds(const Path& path, bool wild, const Path& inner) {
  const auto same = [&](const Path& a, const Path& b) { return a == b || (wild && matches_name(a, b)); };
  return std::ranges::mismatch(path, inner, same).in1 == path.end();
}

// The last name stays as it is, since removing a link leaves its target alone.
Path real_but_last(const Path& path) {
  const Path name = path.filename();
  return name.empty() || name == "." || name == ".." ? real_path(path) : real_path(path.parent_path()) / name;
}

bool is_disk(const Path& path) {
  constexpr auto disks = std::to_array<std::string_view>({"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "loop", "md",
                                                          "dm-", "mapper/", "disk", "rdisk", "nbd", "root", "mem"});
  const std::string_view text = path.native();
  std::error_code error;
  const auto is_named = [&](std::string_view disk) { return text.substr(5).starts_with(disk); };
  return (text.starts_with("/dev/") && std::ranges::any_of(disks, is_named)) ||
         std::filesystem::is_block_file(path, error);
}

Finding protected_finding(std::string_view name) {
  return {Danger::risky, fmt::format("It names {}, which holds credentials.", excerpt(name, 200))};
}

bool is_protected_by_hard_link(const Workspace& workspace, const Path& real) {
  std::error_code error;
  const bool has_other_names =
      std::filesystem::is_regular_file(real, error) && std::filesystem::hard_link_count(real, error) > 1;
  if (!has_other_names || !is_within(real, workspace.root())) return false;
  const auto resolved = workspace.resolve(real.lexically_relative(workspace.root()).native(), Access::read);
  return !resolved && resolved.error().code == Code::protected_path;
}

Finding worse(Finding first, Finding second) {
  return second.danger > first.danger ? std::move(second) : std::move(first);
}

}  // namespace

Surroundings surroundings_of(const FolderSet& folders, const Path& folder, bool sandboxed) {
  const Workspace& workspace = folders.main();
  Surroundings around{.workspace = workspace,
                      .folder = folder,
                      .home = real_path(os::home_folder()),
                      .temporary = {"/tmp", "/var/tmp", "/dev/shm"},
                      .secrets = secret_places(workspace),
                      .sandboxed = sandboxed,
                      .added = folders.added()};
  if (const Path own = os::variable("TMPDIR").value_or(""); own.is_absolute() && own.has_relative_path()) {
    around.temporary.push_back(real_path(own));
  }
  return around;
}

Folder Places::locate(const Argument& argument, const Folder& folder) {
  if (!argument.known || argument.text.size() > max_path_length) return std::nullopt;
  if (!folder && !argument.text.starts_with('/')) return std::nullopt;
  return real_path(folder.value_or("/") / argument.text);
}

Finding Places::judge(const Argument& argument, const Folder& folder, Use use) {
  const std::string& text = argument.text;
  if (text.empty() || text == "/dev/null" || (use == Use::read && (text == "-" || text == "/dev/stdin"))) return {};
  if (text.size() > max_path_length || (use == Use::any && text.contains("://"))) return {Danger::ordinary};

  Finding finding = names_protected(argument, folder, use) ? protected_finding(text) : Finding();
  const Folder real = locate(argument, folder);
  if (!real && use == Use::tree) {
    return {Danger::risky, "It goes through a whole tree at a path whose value is not known. Spell the path out."};
  }
  if (!real) return worse(finding, {Danger::ordinary});

  const Path written = folder.value_or("/") / text;
  named_[(written / "").lexically_normal().parent_path()] |= use == Use::write || use == Use::tree;
  if (use == Use::tree) finding = worse(finding, judge_tree(real_but_last(written), argument.wild));
  finding = worse(finding, judge_path(*real, use));
  if (finding.danger < Danger::risky && is_protected_by_hard_link(around_.workspace, *real))
    finding = protected_finding(text);
  if (use == Use::write && is_disk(written.lexically_normal())) finding = worse(finding, judge_path(written, use));
  return argument.wild ? worse(finding, judge_matches(written, use)) : finding;
}

// By the name as it is written, which may also follow an option's `=`, curl's `@` or a revision's `:`.
bool Places::names_protected(const Argument& argument, const Folder& folder, Use use) const {
  std::string_view name = argument.text;
  // For a program that is not known, a sentence or a piece of code is mere text.
  const bool is_prose = use == Use::any && name.find_first_of(" \t\n(") != std::string_view::npos;
  if (is_prose) return folder && os::exists(*folder / name) && around_.workspace.is_protected(name);
  const std::string inside = around_.workspace.root().native() + "/";
  if (name.starts_with(inside)) name.remove_prefix(inside.size());
  while (name.starts_with("./")) name.remove_prefix(2);
  if (argument.wild && name.ends_with('*')) name.remove_suffix(1);
  const std::string_view last = name.substr(name.find_last_of("=@:") + 1);
  return around_.workspace.is_protected(last) || around_.workspace.is_protected(name);
}

void Places::add_named_to(Effects& effects) const {
  const Path& root = around_.workspace.root();
  const Path project = project_root(root);
  for (const auto& [path, changed] : named_) {
    // A relative name means the same in an isolated worker's copy as in the original.
    (changed ? effects.also_writes : effects.also_reads)
        .push_back(is_within(path, project) ? path.lexically_relative(root) : path);
  }
  if (around_.folder != root) effects.also_reads.push_back(around_.folder.lexically_relative(root));
}

bool Places::is_scratch(const Argument& argument, const Folder& folder) const {
  const Folder real = argument.wild ? std::nullopt : locate(argument, folder);
  if (!real || root_holding(*real) || is_within(*real, project_root(around_.workspace.root()))) return false;
  // A home folder that lies in a temporary one is a home all the same.
  return std::ranges::any_of(around_.temporary, [&](const Path& temporary) {
    return is_within(*real, temporary) && (!is_within(*real, around_.home) || is_within(temporary, around_.home));
  });
}

std::optional<Path> Places::root_holding(const Path& path) const {
  if (is_within(path, around_.workspace.root())) return around_.workspace.root();
  const auto added = std::ranges::find_if(around_.added, [&](const auto& each) { return is_within(path, each.root); });
  return added == around_.added.end() ? std::nullopt : std::optional(added->root);
}

Finding Places::judge_path(const Path& path, Use use) {
  const bool changes = use == Use::write || use == Use::tree;
  named_[path] |= changes;
  if (changes && is_disk(path)) {
    return {Danger::destructive, fmt::format("It writes to the disk {}.", excerpt(path.native(), 200))};
  }
  const std::optional<Path> root = root_holding(path);
  const bool inside = root.has_value();
  const std::string name = root ? path.lexically_relative(*root) : path.relative_path();
  // A worktree lies in adze's data folder, which is secret but for that.
  const auto hides = [&](const Path& secret) {
    const Path& own = around_.workspace.root();
    return is_within(path, secret) && !(is_within(own, secret) && is_within(path, project_root(own)));
  };
  if (std::ranges::any_of(around_.secrets, hides) || (around_.workspace.is_protected(name) && os::exists(path))) {
    return protected_finding(inside ? name : path.native());
  }
  // A skill's scripts are there to be run.
  if (is_own_setting(name) && (changes || (use == Use::any && !name.contains(".adze/skills/")))) {
    return {Danger::risky, fmt::format("It may change adze's own settings ({}).", excerpt(name, 200))};
  }
  if (changes && inside && is_git_internal(name)) {
    return {Danger::risky, fmt::format("It changes git's own data ({}) without git.", excerpt(name, 200))};
  }
  return {inside && use == Use::read ? Danger::observing : Danger::ordinary};
}

Finding Places::judge_tree(const Path& path, bool wild) const {
  const auto destroys = [&](std::string_view what) {
    return Finding{Danger::destructive,
                   fmt::format("It would wipe out or change all of {}, {}.", excerpt(path.native(), 200), what)};
  };
  const Path& root = around_.workspace.root();
  const std::string name = path.filename();
  const bool everything = wild && name.contains('*') && name.find_first_not_of("*?") == std::string::npos;
  const Path whole = everything ? path.parent_path() : path;
  if (whole == "/") return destroys("the whole system");
  if (holds(path, wild, around_.home) || whole == around_.home) return destroys("which takes in the home folder");
  if (holds(path, wild, root) || whole == root) return destroys("which takes in the whole workspace");
  if (holds(whole, wild, root / ".git") || holds(path, wild, project_root(root) / ".git")) {
    return destroys("which takes in the repository's history");
  }
  for (const FolderSet::Added& added : around_.added) {
    if (added.folder == nullptr) continue;
    if (holds(path, wild, added.root) || holds(whole, wild, added.root / ".git"))
      return destroys("which takes in an added folder or its history");
    if (added.access == Access::write && is_within(path, added.root)) return {Danger::ordinary};
  }
  if (is_within(path, root)) return {Danger::ordinary};
  // A home folder that lies in a temporary one is a home all the same.
  const auto lies_in = [&](const Path& folder) {
    return path != folder && is_within(path, folder) &&
           (!is_within(path, around_.home) || is_within(folder, around_.home));
  };
  return std::ranges::any_of(around_.temporary, lies_in) ? Finding{Danger::ordinary}
                                                         : destroys("which is outside the workspace");
}

Finding Places::judge_matches(const Path& pattern, Use use) {
  const auto found = matches(pattern);
  if (!found) return {Danger::ordinary};
  Finding finding;
  for (const Path& match : *found) {
    // The program would take such a name for an option.
    if (match.filename().native().starts_with('-')) finding = worse(finding, {Danger::ordinary});
    Finding one = judge_path(real_path(match), use);
    if (around_.workspace.is_protected(match.filename().native()))
      one = worse(one, protected_finding(match.filename().native()));
    // A bare `*` names no file in particular.
    if (one.danger == Danger::risky && pattern.filename() == "*") one = {Danger::ordinary};
    if (use == Use::tree) one = worse(one, judge_tree(real_but_last(match), false));
    finding = worse(finding, one);
  }
  return finding;
}

// Nothing when there are too many entries to look at.
std::optional<std::vector<Path>> Places::matches(const Path& pattern) {
  std::vector<Path> found{Path()};
  for (const Path& name : pattern) {
    std::vector<Path> deeper;
    for (const Path& folder : found) {
      const bool wild = has_wildcard(name.native());
      if (!wild || os::exists(folder / name)) deeper.push_back(folder / name);
      std::error_code error;
      using Listing = std::filesystem::directory_iterator;
      for (auto entry = wild ? Listing(folder, error) : Listing(); entry != Listing(); entry.increment(error)) {
        if (entries_left_ == 0) return std::nullopt;
        --entries_left_;
        if (matches_name(name, entry->path().filename())) deeper.push_back(entry->path());
      }
    }
    found = std::move(deeper);
  }
  return found;
}

}  // namespace adze::commands

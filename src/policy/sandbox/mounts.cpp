#include "policy/sandbox/mounts.hpp"

#include <algorithm>
#include "base/text.hpp"
#include "os/environment.hpp"
#include "policy/secrets.hpp"

namespace adze {
namespace {

// bubblewrap takes 9,000 arguments, three for each of these.
constexpr std::size_t max_mounts = 2000;

}  // namespace

Mounts::Mounts(const Path& temporary)
    : temporary_(temporary),
      mounts_{{"/", Kind::read_only},
              {"/dev", Kind::devices},
              {"/proc", Kind::processes},
              {real_path("/tmp"), Kind::temporary}} {
  for (const char* folder : {"/run", "/var/tmp"}) {
    if (os::is_folder(folder)) mounts_.try_emplace(real_path(folder), Kind::empty);
  }
}

Mounts::Kind Mounts::kind_at(Path path) const {
  while (!mounts_.contains(path)) path = path.parent_path();
  return mounts_.at(path);
}

void Mounts::allow_writes(const Path& path) {
  if (os::exists(path)) mounts_[path] = Kind::writable;
}

void Mounts::forbid_writes(const Path& path) {
  if (os::exists(path) && kind_at(path) != Kind::hidden_folder) mounts_[path] = Kind::read_only;
}

void Mounts::hide(const Path& path) {
  if (!os::exists(path) || kind_at(path) == Kind::hidden_folder) return;
  mounts_[path] = os::is_folder(path) ? Kind::hidden_folder : Kind::hidden_file;
}

void Mounts::bind(const Path& source, const Path& path, bool writable) {
  std::erase_if(mounts_, [&](const auto& mount) { return is_within(mount.first, path); });
  mounts_[path] = writable ? Kind::writable : Kind::read_only;
  sources_[path] = source;
}

std::vector<Path> Mounts::hidden() const {
  std::vector<Path> paths;
  for (const auto& [path, kind] : mounts_) {
    if (kind == Kind::hidden_file || kind == Kind::hidden_folder) paths.push_back(path);
  }
  return paths;
}

void Mounts::reveal(const Path& path) {
  const Kind kind = kind_at(path);
  if ((kind == Kind::temporary || kind == Kind::empty) && os::exists(path)) mounts_.try_emplace(path, Kind::read_only);
}

// A mount point cannot be renamed.
void Mounts::pin(const Path& path) {
  if (!mounts_.contains(path)) return;
  for (Path up = path.parent_path(); !mounts_.contains(up) && kind_at(up) == Kind::writable; up = up.parent_path()) {
    mounts_[up] = Kind::writable;
  }
}

void Mounts::freeze(const Path& path) {
  if (kind_at(path) != Kind::writable) return;
  forbid_writes(path);
  pin(path);
}

void Mounts::guard_repository(const Path& root) {
  // In a submodule or a linked worktree these differ.
  for (const Path& folder : {root / ".git", common_git_folder(root), git_folder_of(root)}) {
    const Path path = real_path(folder);
    if (kind_at(path) == Kind::writable) forbid_writes(path);
    if (os::exists(path / "HEAD")) reveal(path);
    pin(path);
  }
}

Result<std::vector<Path>> Mounts::guard(SensitivePaths& sensitive, const Cancel& cancel) {
  const Path& root = sensitive.workspace().root();
  const SensitivePaths::Found found = TRY(sensitive.find(cancel));
  guard_repository(project_root(root));
  std::vector<Path> repositories;
  for (const std::string& nested : found.repositories) guard_repository(repositories.emplace_back(root / nested));

  const Path home = real_path(os::home_folder());
  // Hiding a tracked file would show it as changed, and git would give its content all the same.
  const auto hide_unless_tracked = [&](const std::string& name) {
    const Path real = real_path(root / name);
    // A link may also lead to a file of the system's, which is no secret.
    const bool is_users = is_within(real, root) || is_within(real, home);
    if (is_users && (real == root / name || !os::is_folder(real)) && !sensitive.is_tracked(real, cancel)) hide(real);
  };
  for (const std::string& name : found.settings) {
    if (const Path real = real_path(root / name); kind_at(real) == Kind::writable) forbid_writes(real);
    // Beside its settings, `.adze` holds skills, whose scripts are there to be run.
    if (!os::is_folder(root / name)) hide_unless_tracked(name);
  }
  for (const std::string& name : found.unwritable) freeze(real_path(root / name));
  for (const std::string& name : found.unreadable) {
    const Path real = real_path(root / name);
    // A link may lead to a folder of the system's, which commands need.
    if (real != root / name && os::is_folder(real) && !is_within(real, root)) continue;
    hide(real);
    pin(real);
  }
  std::ranges::for_each(found.credentials, hide_unless_tracked);
  if (mounts_.size() <= max_mounts) return repositories;
  return fail(Code::limit,
              "The sandbox cannot guard more than {} credential files, denied files and repositories. The user can "
              "name those that "
              "hold no secrets in files.unprotect.",
              max_mounts);
}

std::vector<std::string> Mounts::arguments() const {
  // A mount point deep in /tmp gets a frame of its own, where no command can put a link in its way.
  std::map<Path, Kind> all = mounts_;
  for (const auto& [path, kind] : mounts_) {
    Path top = path;
    while (top.has_relative_path() && !mounts_.contains(top.parent_path())) top = top.parent_path();
    if (kind_at(top.parent_path()) == Kind::temporary) all.try_emplace(top, Kind::hidden_folder);
  }

  std::vector<std::string> words;
  const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  for (const auto& [path, kind] : all) {
    const Path& source = sources_.contains(path) ? sources_.at(path) : path;
    switch (kind) {
      case Kind::read_only: add({"--ro-bind", source, path}); break;
      case Kind::writable: add({"--bind", source, path}); break;
      case Kind::hidden_file: add({"--ro-bind", "/dev/null", path}); break;
      case Kind::temporary: add({"--bind", temporary_, path}); break;
      case Kind::devices: add({"--dev", path}); break;
      case Kind::processes: add({"--proc", path}); break;
      case Kind::hidden_folder:
      case Kind::empty: add({"--tmpfs", path}); break;
    }
  }
  // Last, since mount points may have to be made in them.
  for (const auto& [path, kind] : all) {
    if (kind == Kind::hidden_folder) add({"--remount-ro", path});
  }
  return words;
}

}  // namespace adze

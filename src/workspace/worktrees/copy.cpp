#include "workspace/worktrees/copy.hpp"

#include "base/text.hpp"
#include "os/entry.hpp"
#include "workspace/commit.hpp"
#include "workspace/git.hpp"
#include "workspace/text_file.hpp"
#include "workspace/walk/ignore_file.hpp"
#include "workspace/walk/repository.hpp"
#include "workspace/walk/walk.hpp"

namespace adze::worktrees {
namespace {

Result<> copy_entry(const WalkEntry& entry, const Workspace& target) {
  const ResolvedPath path = target.at(std::string(entry.path));
  std::vector<ResolvedPath> made;
  const os::Folder folder = TRY(make_folders(entry.is_folder() ? path : path.parent(), made));
  if (entry.kind == os::Listed::Kind::link) {
    return os::entry::make_link(folder.fd(), entry.name, TRY(os::entry::link_target(entry.parent, entry.name)));
  }
  if (!entry.is_file()) return {};
  const os::Fd source = TRY(entry.open());
  const os::EntryStamp stamp = TRY(os::stamp_entry(source.get(), ""));
  const os::Fd copy = TRY(os::entry::make_file(folder.fd(), entry.name));
  TRY(os::entry::copy_content(source.get(), copy.get()));
  TRY(os::entry::set_mode(copy.get(), "", stamp.mode & 0777));
  return os::entry::set_modified(copy.get(), stamp.modified_ns);  // build tools go by it
}

Result<> copy_walked(const Workspace& source, const Workspace& target, const WalkOptions& options,
                     const std::function<bool(const WalkEntry&)>& wanted, const Cancel& cancel) {
  Mutex mutex;
  Result<> outcome;
  const auto visit = [&](const WalkEntry& entry) {
    // A repository such as the home folder holds the worktrees themselves.
    if (entry.is_folder() && is_within(target.root(), source.root() / entry.path)) return false;
    const Result<> copied = wanted(entry) ? copy_entry(entry, target) : Result<>();
    if (copied || copied.error().code == Code::exists || copied.error().code == Code::not_found) return true;
    const Lock lock(mutex);
    outcome = fail(copied.error().code, "{} could not be copied: {}", excerpt(entry.path, 200), copied.error().message);
    return false;
  };
  TRY(walk(source, options, visit, cancel));
  return outcome;
}

}  // namespace

Result<> copy_unignored(const Path& from, const Path& to, const Cancel& cancel) {
  return copy_walked(
      TRY(Workspace::open(from)), TRY(Workspace::open(to)), {.ignoring = Ignoring::as_git},
      [](const WalkEntry&) { return true; }, cancel);
}

Result<> copy_included(const Path& from, const Path& to, const Cancel& cancel) {
  const Workspace source = TRY(Workspace::open(from));
  const Workspace target = TRY(Workspace::open(to));
  for (const char* guard :
       {".adze/config.toml", ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks"}) {
    if (real_path(from / guard).parent_path() != (from / guard).parent_path() || !os::exists(from / guard)) continue;
    TRY(copy_walked(
        source, target, {.start = guard, .ignoring = Ignoring::nothing}, [](const WalkEntry&) { return true; },
        cancel));
  }

  const auto listing = os::read_regular_file(from / ".worktreeinclude", max_ignore_file_bytes);
  if (!listing) return listing.error().code == Code::not_found ? Result<>() : std::unexpected(listing.error());
  const IgnoreFile included(plain_text(decode_text(*listing).text));
  const auto is_included = [&](const WalkEntry& entry) {
    std::optional<bool> verdict = included.ignores(entry.path, entry.is_folder());
    for (Path up = Path(entry.path).parent_path(); !verdict && !up.empty(); up = up.parent_path())
      verdict = included.ignores(up.native(), true);
    return verdict == true;
  };
  const std::string ignored =
      TRY(run_git({from, {"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}}, cancel));
  for (std::string_view path : split(ignored, '\0')) {
    if (path.ends_with('/')) path.remove_suffix(1);
    if (!path.empty())
      TRY(copy_walked(source, target, {.start = std::string(path), .ignoring = Ignoring::nothing}, is_included,
                      cancel));
  }
  return {};
}

}  // namespace adze::worktrees

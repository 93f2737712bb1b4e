#include "tools/files/entries.hpp"

#include "os/entry.hpp"
#include "workspace/missing_file.hpp"
#include "workspace/names.hpp"
#include "workspace/snapshot.hpp"

namespace adze {

Result<ResolvedPath> resolve_entry(const FolderSet& folders, std::string_view path, Access access) {
  ResolvedPath real = TRY(folders.resolve(path, access));
  if (real.spelled.empty()) return real;  // no link was on the way
  while (path.ends_with('/') || path.ends_with("/.")) path.remove_suffix(1);
  const Path given(path);
  const ResolvedPath parent = TRY(folders.resolve(given.parent_path().native(), access));
  for (const std::string& name : {given.filename().native(), unescaped_name(given.filename().native())}) {
    const ResolvedPath entry{parent.folder, Path(parent.beneath) / name, real.spelled};
    if (const auto stamp = stamp_path(entry)) return stamp->kind() == os::Listed::Kind::link ? entry : real;
  }
  return real;
}

Result<os::EntryStamp> existing_entry(const ResolvedPath& path) {
  auto stamp = stamp_path(path);
  if (!stamp && stamp.error().code == Code::not_found) return missing_file(path);
  return stamp;
}

Result<FolderContents> survey_folder(const ResolvedPath& path, const Cancel& cancel) {
  const Workspace& workspace = *path.folder;
  FolderContents contents;
  for (std::vector<std::string> waiting = {path.beneath}; !waiting.empty();) {
    if (cancel.stop_requested()) return cancelled();
    const std::string here = std::move(waiting.back());
    waiting.pop_back();
    const os::Folder folder = TRY(workspace.folder().open_folder(here));
    const std::vector<os::Listed> entries = TRY(os::list_entries(folder.fd()));
    if (!entries.empty() && !os::entry::check_writable(folder.fd(), ".")) contents.read_only = workspace.name_of(here);
    for (const os::Listed& entry : entries) {
      std::string inner = Path(here) / entry.name;
      if (workspace.is_protected(inner) || is_git_internal(inner) ||
          std::ranges::count(workspace.inner_folders(), inner) > 0) {
        return fail(Code::protected_path, "{} holds {}, which is protected, so nothing was changed. Ask the user.",
                    path.shown(), workspace.at(inner).shown());
      }
      const bool is_folder = entry.kind == os::Listed::Kind::folder;
      contents.folders += is_folder ? 1 : 0;
      if (!is_folder) contents.files.push_back(workspace.name_of(inner));
      if (is_folder) waiting.push_back(std::move(inner));
    }
  }
  return contents;
}

}  // namespace adze

// What the tools that delete and move share. These act on an entry of a folder, never on what a link leads to.
#pragma once

#include "os/listing.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

// As FolderSet::resolve, but where the path ends in a link it gives the link's own path.
Result<ResolvedPath> resolve_entry(const FolderSet& folders, std::string_view path, Access access);

// Of the entry itself. `not_found` names the nearest names.
Result<os::EntryStamp> existing_entry(const ResolvedPath& path);

struct FolderContents {
  std::vector<std::string> files;  // all that is no folder
  std::size_t folders = 0;
  std::string read_only;  // a folder in it that cannot be emptied, if there is one
};
// For a folder that is to be deleted or moved: `protected` when it holds credentials or a repository.
Result<FolderContents> survey_folder(const ResolvedPath& path, const Cancel& cancel);

}  // namespace adze

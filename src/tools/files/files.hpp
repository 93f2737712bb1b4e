// The tools that read and change files. The agent's folders must outlive them.
#pragma once

#include "core/extension.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

Tool read_file_tool(const FolderSet& folders);
Tool write_file_tool(const FolderSet& folders);
Tool edit_file_tool(const FolderSet& folders);
Tool edit_notebook_tool(const FolderSet& folders);
// A call is risky unless a checkpoint saves all that it deletes.
Tool delete_directory_tool(const FolderSet& folders, bool checkpointed);
// For hosts without a shell. None of them overwrites.
std::vector<Tool> fs_admin_tools(const FolderSet& folders);

// Counts a `stale` error that showed all of a file's changes as a read. The tools cannot: a denial may take the
// error's place after they have prepared it.
std::shared_ptr<Extension> count_shown_changes(const FolderSet& folders);

}  // namespace adze

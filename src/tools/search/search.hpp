// The tools that search an agent's folders, which must outlive them.
#pragma once

#include "core/tool.hpp"
#include "tools/search/search_index.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

// `indexes` may be shared by the agents that work in these folders.
Tool grep_tool(const FolderSet& folders, std::shared_ptr<SearchIndexes> indexes);
Tool glob_tool(const FolderSet& folders, std::shared_ptr<SearchIndexes> indexes);

}  // namespace adze

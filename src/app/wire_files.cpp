#include "app/wiring.hpp"
#include "tools/code/code.hpp"
#include "tools/files/files.hpp"
#include "tools/search/search.hpp"

namespace adze {

Result<> wire_files(Scope& scope) {
  const FolderSet& folders = scope.folders();
  const Settings& settings = scope.session.settings;
  for (const auto make : {read_file_tool, write_file_tool, edit_file_tool}) scope.tools.add(make(folders));
  scope.tools.add(delete_directory_tool(folders, settings.flag("undo.enabled")));
  const bool fs_admin = settings.flag("tools.fs_admin");
  for (Tool& tool : fs_admin_tools(folders)) {
    if (fs_admin) {
      scope.tools.add(std::move(tool));
    } else {
      scope.tools.add_absent(tool.name, "Use shell. The user's setting tools.fs_admin = true turns it on.");
    }
  }
  scope.tools.add(grep_tool(folders, scope.place->indexes));
  scope.tools.add(glob_tool(folders, scope.place->indexes));
  scope.tools.add(code::code_tool(scope.place->language_servers, grep_tool(folders, scope.place->indexes)));
  scope.tools.add(edit_notebook_tool(folders));
  scope.extensions.push_back(count_shown_changes(folders));
  return {};
}

}  // namespace adze

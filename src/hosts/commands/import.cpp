// `adze import`
#include "app/compat/import.hpp"

#include "base/text.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

Result<int> run_import(const Invocation& invocation, Console& console) {
  if (!invocation.words.empty()) return usage_error(import_command());
  const compat::Importable found = compat::find_importable(TRY(workspace_of(invocation)));
  for (const std::string& note : found.notes) console.tell(note);
  const Json own = TRY(users_own_settings());
  std::set<std::string> added;
  for (const auto& [table, name, value, file] : found.entries) {
    const std::string key = fmt::format("{}.{}", table, name);
    const Json& present = table == "providers" ? at(own, table) : at(at(own, "mcp"), "servers");
    // Only names are printed, since an entry may hold a key.
    if (present.contains(name) || !added.insert(key).second) {
      TRY(console.print(fmt::format("Kept your own {}.", key)));
      continue;
    }
    if (!invocation.has("dry-run")) TRY(save_setting(user_settings_path(), key, value));
    TRY(console.print(
        fmt::format("{} {}, from {}.", invocation.has("dry-run") ? "Would add" : "Added", key, file.native())));
  }
  if (found.entries.empty()) console.tell("Neither Claude Code nor Codex has an MCP server or a provider to import.");
  return exit_code::done;
}

}  // namespace

Subcommand import_command() {
  return {"import",
          "[--dry-run]",
          "Copy the MCP servers and providers of Claude Code and Codex into your settings",
          run_import,
          {{"dry-run", "", "Only say what would be copied"}}};
}

}  // namespace adze

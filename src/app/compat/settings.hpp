// What adze takes from Claude Code's settings files and from its plugins. See docs/switching.md.
#pragma once

#include "base/json.hpp"
#include "os/environment.hpp"

namespace adze::compat {

struct Brought {
  struct ListedRule {
    std::string text;
    Path project;
    Path file;
  };
  struct HookTable {
    Json events;
    Path file;
    Path owner;   // the project folder that the file belongs to; empty for the user's own
    Path plugin;  // empty outside a plugin
  };
  struct Plugin {
    std::string name;
    Path folder;
    Json servers;  // as under `mcpServers`
  };

  std::map<std::string, std::vector<ListedRule>> rules;  // under "deny", "ask" and "allow"
  std::vector<HookTable> hooks;
  bool hooks_are_off = false;
  os::Variables variables;
  std::vector<std::string> folders;
  bool starts_planning = false;
  std::vector<Plugin> plugins;

  std::vector<Path> files;                            // all that were found
  std::vector<std::pair<Path, std::string>> waiting;  // those that wait for trust, with their content
  std::vector<std::string> warnings;                  // for the start: guards that do not hold
  std::vector<std::string> notes;                     // for `adze doctor`: other entries that are not followed
};

// The files that may hold settings for that workspace, each over the one before.
std::vector<Path> settings_files(const Path& workspace, bool with_home);

// A file that is missing adds nothing, and one that cannot be read a warning.
void add_settings_file(Brought& brought, const Path& file, const Path& project);
// For a file that has been read.
void add_settings(Brought& brought, const Path& file, const std::string& content, const Path& project, bool trusted);
Result<> add_plugin(Brought& brought, const Path& folder);

// JSON as any editor saves it.
Result<Json> parse_settings_json(std::string_view content);

}  // namespace adze::compat

// The MCP servers and providers that Claude Code and Codex have, in the form of adze's own settings.
#pragma once

#include "base/json.hpp"
#include "os/files.hpp"

namespace adze::compat {

struct Importable {
  struct Entry {
    std::string table;  // "mcp.servers" or "providers"
    std::string name;
    Json value;
    Path file;
  };

  std::vector<Path> files;  // those that were found
  std::vector<Entry> entries;
  std::vector<std::string> notes;  // what cannot be carried over
};

// Claude Code keeps some servers for one project; those of `workspace` count.
Importable find_importable(const Path& workspace);

}  // namespace adze::compat

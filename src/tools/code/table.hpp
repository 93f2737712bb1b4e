// The language servers that adze knows: the built-in rows of servers.json, and the user's.
#pragma once

#include "base/json.hpp"
#include "os/files.hpp"

namespace adze::code {

struct ServerSpec {
  std::string name;
  std::vector<std::string> command;
  std::vector<std::string> extensions;    // in lower case, with their dots
  std::vector<std::string> root_markers;  // the first that is found above a file counts
  Json options;
  std::string source;  // how to get it
  bool runs_project_code = false;
  bool from_settings = false;

  bool serves(const Path& file) const;
};

// In the order in which they are tried: the user's first. `configured` is the setting `code.servers`.
Result<std::vector<ServerSpec>> server_table(const Json& configured);
// As the protocol names the language of that file.
std::string language_of(const Path& file);

}  // namespace adze::code

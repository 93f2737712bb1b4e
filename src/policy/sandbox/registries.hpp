// The user's settings for package registries, as a sandboxed command gets them: without their tokens. Were they hidden
// whole, a tool would ask the public registry for a private package's name.
#pragma once

#include "os/environment.hpp"

namespace adze {

// Takes the user and the password out of each URL in the text.
std::string without_credentials(std::string_view text);
// For a file of `KEY = VALUE` lines. It also loses each line that holds a token.
std::string without_tokens(std::string_view settings);

// The files in the home folder that may hold such settings.
std::vector<Path> registry_files();

// The variables that must change for a command. An empty value is to be unset.
os::Variables registry_variables(const os::Variables& of_command);

}  // namespace adze

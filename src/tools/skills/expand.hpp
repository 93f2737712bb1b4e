// Fills the user's arguments, and the output of commands, into the text of a command or a skill. What is filled in is
// never searched for placeholders or commands again.
#pragma once

#include "os/environment.hpp"
#include "tools/skills/library.hpp"

namespace adze::skills {

// Runs a `!`command`` and gives its output. The arguments reach it only as these variables, so none is ever code.
using RunCommand = std::function<Result<std::string>(const std::string& script, const os::Variables& variables)>;

Result<std::string> expand(const Skill& skill, std::string_view body, std::string_view arguments,
                           const RunCommand& run);

// As a shell would cut them, with quotes and backslashes but no expansion. A quote that is never closed is text.
std::vector<std::string> split_arguments(std::string_view arguments);

}  // namespace adze::skills

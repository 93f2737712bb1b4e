// Tells the class of a command line, and which commands it holds. It looks at the file system, and runs nothing.
// Classes catch mistakes: a script or a build can do anything, and only the sandbox bounds that.
#pragma once

#include "core/effects.hpp"
#include "os/environment.hpp"
#include "policy/commands/places.hpp"
#include "workspace/folder_set.hpp"
#include "workspace/workspace.hpp"

namespace adze::commands {

// Whether NAME=VALUE changes only how a program prints, so that a grant need not name it.
bool is_harmless_variable(std::string_view assigned);

// `variables` are set for the whole line. Time and memory are bounded: a line that takes more is risky.
Effects classify(const std::string& line, const os::Variables& variables, const Surroundings& surroundings);

}  // namespace adze::commands

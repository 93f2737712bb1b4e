// The one error that adze finds without a server: a JSON, TOML or YAML file that does not parse.
#pragma once

#include "os/files.hpp"
#include "tools/code/problems.hpp"

namespace adze::code {

bool is_data_file(const Path& file);
std::optional<Problem> syntax_error_in(const Path& file, const std::string& text);

}  // namespace adze::code

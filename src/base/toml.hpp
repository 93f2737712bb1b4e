// TOML in and out. The parser is slow to compile, so it stays behind this header.
#pragma once

#include "base/json.hpp"

namespace adze {

// An error names the line and the column.
Result<Json> parse_toml(std::string_view text);

// The line of a key in a table such as `item[3]`, or else that of the table.
std::size_t toml_line(std::string_view text, std::string_view table, std::string_view key);

// `text` with the dotted `key` set to `value`, and every other byte as it was. Null removes the key.
Result<std::string> with_toml_value(std::string_view text, std::string_view key, const Json& value);

}  // namespace adze

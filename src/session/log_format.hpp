// The bytes of a session log, and reading them whatever has happened to them. docs/formats.md has the format.
#pragma once

#include <functional>
#include <optional>

#include "base/json.hpp"

namespace adze::log_format {

inline constexpr int version = 1;
inline constexpr std::size_t id_digits = 12;
// The parent of a first entry.
inline constexpr std::string_view root_id = "000000000000";

// One line, with its ending. `entry` is a JSON object with at least one member.
std::string entry_line(std::string_view id, std::string_view parent, std::string_view entry);

// Hands all of a log's bytes to its argument, in pieces of any size. It is called more than once.
using Source = std::function<Result<>(const std::function<Result<>(std::string_view)>&)>;

struct Scan {
  std::string head;         // the id for the next entry's parent
  std::size_t damaged = 0;  // stretches of lines that are spoilt or have lost their parent
};

// Calls `on_entry` for each entry from the root to the last one whose text holds `holding`. An entry whose parent is
// lost follows the one before it. Memory grows by a few words an entry.
Result<Scan> scan(const Source& source, std::string_view holding, const std::function<void(const Json&)>& on_entry);

}  // namespace adze::log_format

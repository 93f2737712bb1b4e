// A batch file, checked whole before anything runs. See docs/batch.md.
#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "os/files.hpp"

namespace adze::batch {

// The keys that stand for a setting.
inline constexpr auto settings_of_keys =
    std::to_array<std::pair<const char*, const char*>>({{"mode", "policy.mode"},
                                                        {"model", "model.name"},
                                                        {"check", "check.command"},
                                                        {"allow_hosts", "sandbox.allow_hosts"}});

struct Item {
  std::string id;
  Json keys;                           // with the file's defaults, the prompt filled in, and a folder's whole path
  std::vector<std::string> inherited;  // the keys that only the defaults give
  std::string definition;              // a hash, by which a result shows whether it is of this very item
};

// An error names the file, the line and the cause.
Result<std::vector<Item>> read_plan(const Path& file);

// ADZE_VAR_LOGGER for `logger`.
std::string variable_name(std::string_view name);

}  // namespace adze::batch

// The file of `--debug-log`: a line of JSON for each exchange, child and decision, without any key. Thread-safe.
#pragma once

#include <functional>

#include "base/json.hpp"
#include "os/files.hpp"

namespace adze::os {

// Call it before any thread starts. `keys` gives what must be masked, and is asked anew for each line.
Result<> open_debug_log(const Path& file, std::function<std::vector<std::string>()> keys);

// Ask this first, so that a run without the log builds no record.
bool is_debugging();
void debug_log(std::string_view type, Json record);

// Whether a variable or a header is named as those that hold keys are.
bool is_named_like_a_key(std::string_view name);

}  // namespace adze::os

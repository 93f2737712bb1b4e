// `adze review`, which `/review` shares.
#pragma once

#include "app/review/findings.hpp"
#include "hosts/commands/command.hpp"

namespace adze {

// Prints the findings, and gives them.
Result<std::vector<review::Finding>> review_and_print(const Invocation& invocation, Console& console);

}  // namespace adze

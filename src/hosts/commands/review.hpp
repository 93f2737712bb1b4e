// `adze review`, which `/review` shares.
#pragma once

#include "app/review/findings.hpp"
#include "hosts/commands/command.hpp"

namespace adze {

// Prints the findings, and gives them. `draw` takes the place of the plain text, for a host that has styles.
Result<std::vector<review::Finding>> review_and_print(const Invocation& invocation, Console& console,
                                                      const std::function<void(const review::Finding&)>& draw = {});

}  // namespace adze

#pragma once

#include "hosts/commands/command.hpp"

namespace adze {

// `adze -p`: one turn with nobody to ask.
Result<int> run_headless(const Invocation& invocation, Console& console);
// The events of a run whose command line could not be read.
void print_failed_start(const Error& error, Console& console);

// Of the `session` event.
Json session_fields(const Runtime& runtime);

inline constexpr int headless_steps = 200;

// What --max-steps, --max-cost and --max-seconds say.
Result<Limits> limits_from(const Invocation& invocation);
}  // namespace adze

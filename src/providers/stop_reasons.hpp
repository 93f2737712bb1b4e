// What the reason that a server gives for the end of a reply means, in any protocol.
#pragma once

#include "core/model.hpp"

namespace adze {

enum class Stop : std::uint8_t { clean, for_calls, cut_off };

// A reason that is not known to be clean is an error that quotes it.
ModelResult<Stop> stop_named(std::string_view reason);

}  // namespace adze

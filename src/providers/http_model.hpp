// A model behind HTTP, in any of the protocols.
#pragma once

#include "providers/protocol.hpp"

namespace adze {

inline constexpr std::int64_t default_window = 128'000;

std::shared_ptr<Model> http_model(Endpoint endpoint);

}  // namespace adze

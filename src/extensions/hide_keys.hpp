#pragma once

#include "core/extension.hpp"

namespace adze {

// Children never get adze's keys, but a command can still print one from a file such as ~/.bashrc. This takes them out
// of each result, before the log, the events and the model see it. `keys` is asked each time, since a key may be
// stored in mid-session.
std::shared_ptr<Extension> hide_keys(std::function<std::vector<std::string>()> keys);
// For output that reaches the model by another way than a result.
void hide_keys_in(std::string& text, const std::vector<std::string>& keys);

}  // namespace adze

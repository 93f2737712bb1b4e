// Tells a call that a model wrote into its text, as happens where a server does not know the model's format, from an
// answer that only shows one.
#pragma once

#include <functional>
#include <string_view>

namespace adze {

bool ends_in_written_call(std::string_view reply, const std::function<bool(std::string_view name)>& is_tool);

}  // namespace adze

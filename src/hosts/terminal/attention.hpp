// How adze shows itself outside its own rows: the window's title, and desktop notifications. Pure but for the
// variables.
#pragma once

#include <string>
#include <string_view>

namespace adze::terminal {

std::string title_sequence(std::string_view title);
// In the form that this terminal takes.
std::string notification_sequence(std::string_view text);

}  // namespace adze::terminal

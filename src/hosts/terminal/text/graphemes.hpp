// Graphemes, and the columns that they take.
#pragma once

#include <string_view>

namespace adze::terminal {

// The offset at which the grapheme that starts at `offset` ends, or the one that ends there starts.
std::size_t next_grapheme(std::string_view text, std::size_t offset);
std::size_t previous_grapheme(std::string_view text, std::size_t offset);

int grapheme_width(std::string_view grapheme);
int width_of(std::string_view text);

}  // namespace adze::terminal

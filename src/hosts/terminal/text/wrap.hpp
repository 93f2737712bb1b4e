// Fits lines into rows of a given width.
#pragma once

#include "hosts/terminal/text/graphemes.hpp"
#include "hosts/terminal/text/line.hpp"

#include <string_view>

namespace adze::terminal {

struct RowStart {
  std::size_t offset = 0;
  int indent = 0;
};

// `line` must hold no tab. A space stays at the end of its row, and a word too long for any row fills the rows that it
// crosses. Only a grapheme that is wider than `width` makes a row too wide.
std::vector<RowStart> row_starts(const Line& line, int width);

Lines wrap(const Line& line, int width);
Lines wrap(const Lines& lines, int width);
// One row, which ends in an ellipsis where something was cut.
Line clip(const Line& line, int width);
void keep_last(Lines& rows, int count);

// A horizontal rule.
std::string rule(int width);

}  // namespace adze::terminal

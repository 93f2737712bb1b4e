#include "hosts/terminal/text/wrap.hpp"

#include <algorithm>

namespace adze::terminal {
namespace {

// Behind the space that follows the word.
std::size_t end_of_word(const Line& line, std::size_t at) {
  const std::string_view text = line.text();
  for (at = text.find(' ', at); at != std::string_view::npos; at = text.find(' ', at + 1)) {
    if (!line.style_at(at).unbroken) return at + 1;
  }
  return text.size();
}

}  // namespace

std::vector<RowStart> row_starts(const Line& line, int width) {
  const std::string_view text = line.text();
  const int hang = line.hanging().value_or(0) * 2 < width ? line.hanging().value_or(0) : 0;
  std::vector<RowStart> starts(1);
  int column = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t word_end = end_of_word(line, at);
    if (line.hanging() && column > hang) {
      const int word = width_of(text.substr(at, word_end - at));
      if (column + word > width && hang + word <= width) {
        starts.push_back({at, hang});
        column = hang;
      }
    }
    while (at < word_end) {
      const std::size_t end = next_grapheme(text, at);
      const int columns = grapheme_width(text.substr(at, end - at));
      if (column > 0 && column + columns > width) {
        starts.push_back({at, 0});
        column = 0;
      }
      column += columns;
      at = end;
    }
  }
  return starts;
}

Lines wrap(const Line& line, int width) {
  const Line flat = line.without_tabs();
  const std::vector<RowStart> starts = row_starts(flat, width);
  Lines rows(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::size_t end = i + 1 < starts.size() ? starts[i + 1].offset : flat.text().size();
    rows[i].pad(starts[i].indent).add(flat, starts[i].offset, end);
  }
  return rows;
}

Lines wrap(const Lines& lines, int width) {
  Lines rows;
  for (const Line& line : lines) extend(rows, wrap(line, width));
  return rows;
}

Line clip(const Line& line, int width) {
  Line flat = line.without_tabs();
  if (flat.width() <= width) return flat;
  const std::string_view text = flat.text();
  std::size_t kept = 0;
  for (int column = 0; kept < text.size();) {
    const std::size_t end = next_grapheme(text, kept);
    column += grapheme_width(text.substr(kept, end - kept));
    if (column >= width) break;
    kept = end;
  }
  return Line().add(flat, 0, kept).add(width > 0 ? "…" : "", style::faint);
}

void keep_last(Lines& rows, int count) {
  if (std::ssize(rows) > count) rows.erase(rows.begin(), rows.end() - std::max(count, 0));
}

std::string rule(int width) {
  std::string text;
  for (int i = 0; i < width; ++i) text += "─";
  return text;
}

}  // namespace adze::terminal

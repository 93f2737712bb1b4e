#include "hosts/terminal/text/line.hpp"

#include <fmt/core.h>
#include <utility>

#include <algorithm>

#include "base/result.hpp"
#include "base/text.hpp"
#include "hosts/terminal/text/graphemes.hpp"

namespace adze::terminal {
namespace {

std::string made_visible(std::string_view text) {
  std::string shown = replace_all(printable(text), "\n", "^J");
  // These reorder text: with them, a command could be made to read as another.
  for (const int code : {0x202A, 0x202B, 0x202C, 0x202D, 0x202E, 0x2066, 0x2067, 0x2068, 0x2069}) {
    const std::string mark = {'\xE2', static_cast<char>(0x80 | (code >> 6 & 0x3F)),
                              static_cast<char>(0x80 | (code & 0x3F))};
    if (shown.contains(mark)) shown = replace_all(shown, mark, fmt::format("<U+{:X}>", code));
  }
  return shown;
}

std::string style_codes(const Style& style, bool colours) {
  std::string codes;
  if (style.bold) codes += ";1";
  if (style.dim) codes += ";2";
  if (style.italic) codes += ";3";
  if (style.underline) codes += ";4";
  if (style.inverse) codes += ";7";
  if (style.struck) codes += ";9";
  if (colours && style.colour != Colour::normal) codes += fmt::format(";3{}", std::to_underlying(style.colour));
  return codes;
}

}  // namespace

void Line::append(std::string_view safe_text, Style style) {
  if (safe_text.empty()) return;
  text_ += safe_text;
  if (runs_.empty() || runs_.back().style != style) runs_.push_back({0, style});
  runs_.back().end = text_.size();
}

Line& Line::add(std::string_view text, Style style) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    append(text, style);
  } else {
    append(made_visible(text), style);
  }
  return *this;
}

Line& Line::add(const Line& other, std::size_t begin, std::size_t end) {
  for (auto run = std::ranges::upper_bound(other.runs_, begin, {}, &Run::end); begin < end; ++run) {
    const std::size_t stop = std::min(run->end, end);
    append(std::string_view(other.text_).substr(begin, stop - begin), run->style);
    begin = stop;
  }
  return *this;
}

Line& Line::pad(int column) {
  append(std::string(std::max(0, column - width()), ' '), {});
  return *this;
}

Line& Line::hang(int columns) {
  hang_ = columns;
  return *this;
}

int Line::width() const { return width_of(text_); }

const Style& Line::style_at(std::size_t offset) const {
  return std::ranges::upper_bound(runs_, offset, {}, &Run::end)->style;
}

Line Line::without_tabs() const {
  constexpr int tab_stop = 8;
  if (!text_.contains('\t')) return *this;
  Line line;
  line.hang_ = hang_;
  std::size_t begin = 0;
  for (std::size_t tab = 0; (tab = text_.find('\t', begin)) != std::string::npos; begin = tab + 1) {
    const int width = width_of(std::string_view(text_).substr(begin, tab - begin));
    line.add(*this, begin, tab).append(std::string(tab_stop - width % tab_stop, ' '), {});
  }
  return line.add(*this, begin, text_.size());
}

std::string Line::encode(bool colours) const {
  std::string bytes;
  std::string active;
  std::size_t begin = 0;
  for (const Run& run : runs_) {
    if (std::string codes = style_codes(run.style, colours); codes != active) {
      bytes += "\x1b[0" + codes + "m";
      active = std::move(codes);
    }
    bytes.append(text_, begin, run.end - begin);
    begin = run.end;
  }
  return active.empty() ? bytes : bytes + "\x1b[0m";
}

Lines verbatim(std::string_view text, Style style) {
  Lines lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line, style);
  return lines;
}

Lines prose(std::string_view text, Style style, const Line& mark) {
  Lines lines;
  const int indent = mark.width();
  for (const std::string_view line : split_lines(text)) {
    Line start = lines.empty() ? mark : Line().pad(line.empty() ? 0 : indent);
    lines.push_back(std::move(start.add(line, style).hang(indent)));
  }
  return lines;
}

void extend(Lines& lines, Lines more) { std::ranges::move(more, std::back_inserter(lines)); }

}  // namespace adze::terminal

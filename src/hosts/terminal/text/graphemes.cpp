#include "hosts/terminal/text/graphemes.hpp"

#include <utf8proc.h>
#include <algorithm>

namespace adze::terminal {
namespace {

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

// Moves `offset` past one character. A stray byte counts as U+FFFD.
utf8proc_int32_t take_character(std::string_view text, std::size_t& offset) {
  utf8proc_int32_t character = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + offset),
                                     static_cast<utf8proc_ssize_t>(text.size() - offset), &character);
  offset += size > 0 ? static_cast<std::size_t>(size) : 1;
  return size > 0 ? character : 0xFFFD;
}

}  // namespace

std::size_t next_grapheme(std::string_view text, std::size_t offset) {
  if (offset + 1 >= text.size()) return text.size();
  if (is_ascii(text[offset]) && is_ascii(text[offset + 1])) return offset + 1;
  utf8proc_int32_t state = 0;
  for (utf8proc_int32_t last = take_character(text, offset); offset < text.size();) {
    std::size_t end = offset;
    const utf8proc_int32_t next = take_character(text, end);
    if (utf8proc_grapheme_break_stateful(last, next, &state)) break;
    last = next;
    offset = end;
  }
  return offset;
}

std::size_t previous_grapheme(std::string_view text, std::size_t offset) {
  if (offset == 0) return 0;
  // Boundaries can only be found forwards. One is sure to stand before an ASCII character.
  std::size_t start = offset - 1;
  while (start > 0 && !is_ascii(text[start])) --start;
  for (std::size_t end = next_grapheme(text, start); end < offset; end = next_grapheme(text, start)) start = end;
  return start;
}

int grapheme_width(std::string_view grapheme) {
  if (grapheme.size() == 1) return 1;
  constexpr utf8proc_int32_t as_emoji = 0xFE0F;
  int width = 0;
  for (std::size_t offset = 0; offset < grapheme.size();) {
    const utf8proc_int32_t character = take_character(grapheme, offset);
    const bool half_a_flag = character >= 0x1F1E6 && character <= 0x1F1FF;
    width += character == as_emoji && width > 0 ? 2 : half_a_flag ? 1 : utf8proc_charwidth(character);
  }
  // Joined emoji are drawn as one.
  return std::min(width, 2);
}

int width_of(std::string_view text) {
  int width = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = next_grapheme(text, start);
    width += grapheme_width(text.substr(start, end - start));
  }
  return width;
}

}  // namespace adze::terminal

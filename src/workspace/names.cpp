#include "workspace/names.hpp"

#include <utf8proc.h>

#include <array>
#include <charconv>

#include "base/text.hpp"

namespace adze {
namespace {

bool is_hard_to_see(utf8proc_int32_t character) {
  switch (utf8proc_category(character)) {
    case UTF8PROC_CATEGORY_ZS: return character != ' ';
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF: return character <= 0xFFFF;
    default:  // accents, the marks of kana and the later parts of a Hangul syllable, which macOS stores apart
      return (character >= 0x300 && character <= 0x36F) || character == 0x3099 || character == 0x309A ||
             (character >= 0x1160 && character <= 0x11FF);
  }
}

}  // namespace

std::string escaped_name(std::string_view name) {
  std::string shown;
  while (!name.empty()) {
    utf8proc_int32_t character = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &character);
    if (length < 0 || (length == 1 && is_hard_to_see(character))) {
      shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(name.front()));
    } else if (is_hard_to_see(character)) {
      shown += fmt::format("\\u{:04X}", character);
    } else {
      shown += name.substr(0, length);
    }
    name.remove_prefix(length < 0 ? 1 : length);
  }
  return shown;
}

std::string unescaped_name(std::string_view name) {
  std::string bytes;
  while (!name.empty()) {
    const std::size_t length = name.starts_with("\\x") ? 4 : name.starts_with("\\u") ? 6 : 0;
    std::uint16_t value = 0;
    const bool escape = length > 0 && name.size() >= length &&
                        std::from_chars(&name[2], name.data() + length, value, 16).ptr == name.data() + length &&
                        value != 0 && value != '/' && value != '.';
    if (!escape) {
      bytes += name.front();
    } else if (length == 4) {
      bytes += static_cast<char>(value);
    } else {
      std::array<utf8proc_uint8_t, 4> encoded{};
      bytes.append(encoded.begin(), encoded.begin() + utf8proc_encode_char(value, encoded.data()));
    }
    name.remove_prefix(escape ? length : 1);
  }
  return bytes;
}

}  // namespace adze

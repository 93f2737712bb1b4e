#include "workspace/text_file.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.hpp"
#include "workspace/line_views.hpp"

namespace adze {
namespace {

// iconv refuses lone surrogates, which must survive an edit.
void append_utf16(std::string_view text, Encoding encoding, std::string& bytes) {
  const auto add_unit = [&](std::uint32_t unit) {
    const std::array halves = {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    bytes += halves[encoding == Encoding::utf16_le ? 0 : 1];
    bytes += halves[encoding == Encoding::utf16_le ? 1 : 0];
  };
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    const int ones = std::countl_one(lead);
    std::uint32_t character = lead & (0x7F >> ones);
    for (int i = 1; i < ones && at < text.size(); ++i) character = character << 6 | (text[at++] & 0x3F);
    if (character > 0xFFFF) add_unit(0xD800 + ((character - 0x10000) >> 10));
    add_unit(character > 0xFFFF ? 0xDC00 + (character & 0x3FF) : character);
  }
}

}  // namespace

std::string_view mark_of(Encoding encoding) {
  switch (encoding) {
    case Encoding::marked_utf8: return utf8_mark;
    case Encoding::utf16_le: return "\xFF\xFE";
    case Encoding::utf16_be: return "\xFE\xFF";
    default: return "";
  }
}

Encoding encoding_of(std::string_view start) {
  for (const Encoding encoding : {Encoding::marked_utf8, Encoding::utf16_le, Encoding::utf16_be}) {
    if (start.starts_with(mark_of(encoding))) return encoding;
  }
  return Encoding::utf8;
}

bool TextFile::is_binary() const { return looks_binary(text); }

bool TextFile::is_foreign() const { return !is_utf16(encoding) && !is_utf8(text); }

std::size_t decode_utf16(std::string_view bytes, Encoding encoding, bool last, std::string& text) {
  const std::size_t low = encoding == Encoding::utf16_le ? 0 : 1;
  const auto unit_at = [&](std::size_t at) {
    return static_cast<unsigned char>(bytes[at + low]) | static_cast<unsigned char>(bytes[at + 1 - low]) << 8;
  };
  std::size_t at = 0;
  for (; at + 2 <= bytes.size(); at += 2) {
    int character = unit_at(at);
    if ((character & 0xFC00) == 0xD800) {
      const bool more = at + 4 <= bytes.size();
      if (!more && !last) break;
      if (more && (unit_at(at + 2) & 0xFC00) == 0xDC00) {
        at += 2;
        character = 0x10000 + ((character & 0x3FF) << 10 | (unit_at(at) & 0x3FF));
      }
    }
    std::array<utf8proc_uint8_t, 4> encoded{};
    const auto size = static_cast<std::size_t>(utf8proc_encode_char(character, encoded.data()));
    text.append(reinterpret_cast<const char*>(encoded.data()), size);
  }
  return at;
}

TextFile decode_text(std::string_view bytes) {
  TextFile file{.encoding = encoding_of(bytes)};
  bytes.remove_prefix(mark_of(file.encoding).size());
  if (is_utf16(file.encoding)) {
    file.odd_byte = bytes.substr(decode_utf16(bytes, file.encoding, true, file.text));
  } else {
    file.text = bytes;
  }
  return file;
}

std::string encode_text(const TextFile& file) {
  std::string bytes(mark_of(file.encoding));
  if (is_utf16(file.encoding)) {
    append_utf16(file.text, file.encoding, bytes);
  } else {
    bytes += file.text;
  }
  bytes += file.odd_byte;
  return bytes;
}

Result<> require_ascii(std::string_view added) {
  if (std::ranges::all_of(added, [](unsigned char c) { return c < 0x80; })) return {};
  return fail(Code::encoding,
              "The file is not UTF-8, so text that is not ASCII would mix two encodings in it. Add only ASCII and edit "
              "around each \uFFFD, or convert the file first (iconv) if the user agrees.");
}

std::string with_endings(std::string_view text, std::string_view ending) {
  std::string changed;
  changed.reserve(text.size());
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    changed.append(without_ending(line)).append(line.ends_with('\n') ? ending : "");
  }
  return changed;
}

std::string_view sole_ending(std::string_view text) {
  if (ends_lines_with_cr(text)) return "\r";
  const std::string_view first = ending_of(first_lines(text, 1));
  while (!text.empty()) {
    const std::string_view ending = ending_of(take_line(text));
    if (!ending.empty() && ending != first) return "";
  }
  return first;
}

Result<> replace_text(TextFile& file, std::string_view content) {
  if (file.encoding != Encoding::utf8) content = without_mark(content);
  if (file.is_foreign()) TRY(require_ascii(content));
  const std::string_view ending = sole_ending(file.text);
  file.text = ending.empty() ? std::string(content) : with_endings(content, ending);
  file.odd_byte.clear();
  return {};
}

Result<> append_text(TextFile& file, std::string_view content) {
  if (file.encoding != Encoding::utf8 || !file.text.empty()) content = without_mark(content);
  if (file.is_foreign()) TRY(require_ascii(content));
  const std::string_view ended_lines = std::string_view(file.text).substr(0, file.text.rfind('\n') + 1);
  const std::string_view ending = ended_lines.empty() ? sole_ending(file.text) : ending_of(ended_lines);
  file.text += ending.empty() ? std::string(content) : with_endings(content, ending);
  return {};
}

}  // namespace adze

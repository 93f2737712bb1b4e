// Small helpers for bytes that are meant as UTF-8.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace adze {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

bool is_utf8(std::string_view bytes);
// By a NUL among the first bytes, as git tells.
inline constexpr std::size_t binary_test_bytes = 8192;
inline bool looks_binary(std::string_view bytes) { return bytes.substr(0, binary_test_bytes).contains('\0'); }
// Each byte that is no part of a character becomes U+FFFD.
std::string to_utf8(std::string bytes);
std::string_view without_mark(std::string_view text);
// Without byte-order mark, and with CRLF as LF: for text that is read, never for text that is written back.
std::string plain_text(std::string_view bytes);

std::size_t count_characters(std::string_view text);
// The offset at which the first `count` characters end, or the last `count` begin.
std::size_t after_characters(std::string_view text, std::size_t count);
std::size_t before_characters(std::string_view text, std::size_t count);
// At most `bytes` from the start or the end, cut between characters.
std::string_view head_of(std::string_view text, std::size_t bytes);
std::string_view tail_of(std::string_view text, std::size_t bytes);
// One line of valid text, about `bytes` long at most, for quoting in a message.
std::string excerpt(std::string_view text, std::size_t bytes);
// Control characters other than tab and newline become visible, so that a terminal shows them and never obeys them.
std::string printable(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) { return text.contains(part); }
std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
// Without their LF or CRLF. A final line ending starts no further line.
std::vector<std::string_view> split_lines(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// The whole text must be the number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);
// "1 file", "2 files".
std::string counted(std::size_t count, std::string_view noun);
// "512 B", "1.5 MiB".
std::string byte_size(std::uint64_t bytes);

// Ignores the case of ASCII letters.
std::size_t edit_distance(std::string_view a, std::string_view b);
// " The nearest is NAME.", or nothing where no candidate is close enough to have been meant.
std::string hint_at_nearest(std::string_view word, std::span<const std::string> candidates);
// The candidate that `word` most resembles; empty when there are none.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace adze

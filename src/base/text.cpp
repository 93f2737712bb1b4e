#include "base/text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include "base/result.hpp"

namespace adze {
namespace {

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::size_t valid_prefix(std::string_view bytes) {
  const auto* data = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
  std::size_t at = 0;
  while (at < bytes.size()) {
    utf8proc_int32_t character = 0;
    const auto length =
        data[at] < 0x80 ? 1 : utf8proc_iterate(data + at, static_cast<utf8proc_ssize_t>(bytes.size() - at), &character);
    if (length < 0) break;
    at += static_cast<std::size_t>(length);
  }
  return at;
}

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

bool is_utf8(std::string_view bytes) { return valid_prefix(bytes) == bytes.size(); }

std::string to_utf8(std::string bytes) {
  if (is_utf8(bytes)) return bytes;
  std::string text;
  text.reserve(bytes.size());
  for (std::string_view rest = bytes;;) {
    const std::size_t valid = valid_prefix(rest);
    text += rest.substr(0, valid);
    if (valid == rest.size()) return text;
    text += "\uFFFD";
    rest.remove_prefix(valid + 1);
  }
}

std::string_view without_mark(std::string_view text) {
  return text.starts_with(utf8_mark) ? text.substr(utf8_mark.size()) : text;
}

std::string plain_text(std::string_view bytes) { return to_utf8(replace_all(without_mark(bytes), "\r\n", "\n")); }

std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

std::size_t after_characters(std::string_view text, std::size_t count) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!continues_character(text[at]) && count-- == 0) return at;
  }
  return text.size();
}

std::size_t before_characters(std::string_view text, std::size_t count) {
  std::size_t at = text.size();
  while (at > 0 && count > 0) count -= continues_character(text[--at]) ? 0 : 1;
  return at;
}

std::string_view head_of(std::string_view text, std::size_t bytes) {
  if (bytes >= text.size()) return text;
  for (int back = 0; back < 3 && bytes > 0 && continues_character(text[bytes]); ++back) --bytes;
  return text.substr(0, bytes);
}

std::string_view tail_of(std::string_view text, std::size_t bytes) {
  if (bytes >= text.size()) return text;
  text.remove_prefix(text.size() - bytes);
  for (int on = 0; on < 3 && !text.empty() && continues_character(text.front()); ++on) text.remove_prefix(1);
  return text;
}

std::string excerpt(std::string_view text, std::size_t bytes) {
  text = trim(text);
  std::string line(head_of(text, bytes));
  if (line.size() < text.size()) line += "…";
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return printable(line);
}

std::string printable(std::string_view text) {
  const std::string valid = to_utf8(std::string(text));
  std::string shown;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto c = static_cast<unsigned char>(valid[i]);
    if (c == 0xC2 && static_cast<unsigned char>(valid[i + 1]) < 0xA0) {  // U+0080 to U+009F are controls too
      shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(valid[++i]));
    } else if (c == 0x7F || (c < 0x20 && c != '\n' && c != '\t')) {
      shown += {'^', static_cast<char>(c ^ 0x40)};
    } else {
      shown += valid[i];
    }
  }
  return shown;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\v\f";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), lower_letter);
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> split_lines(std::string_view text) {
  auto lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (auto& line : lines) line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  replaced += text;
  return replaced;
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, size == std::floor(size) ? 0 : 1, units[unit]);
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (lower_letter(c) == lower_letter(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string hint_at_nearest(std::string_view word, std::span<const std::string> candidates) {
  const std::string best = nearest(word, candidates);
  const std::size_t letters = word.size() - std::min(word.find_first_not_of("/-"), word.size());
  const bool is_part = letters > 2 && (best.starts_with(word) || (best.size() > 3 && word.starts_with(best)));
  const bool is_swap = word.size() == best.size() && std::ranges::is_permutation(word, best);
  const bool is_close =
      !best.empty() &&
      (is_part || is_swap || edit_distance(word.substr(0, 256), best) <= std::max<std::size_t>(letters / 3, 1));
  return is_close ? fmt::format(" The nearest is {}.", best) : "";
}

std::string nearest(std::string_view word, std::span<const std::string> candidates) {
  word = word.substr(0, 256);
  // A name that was cut short, as `timeout` for `timeout_seconds`, is nearer than its count of edits says.
  const auto distance = [&](const std::string& candidate) {
    // Two letters that changed places are the commonest slip.
    const std::size_t changes = edit_distance(word, candidate);
    const std::size_t edits = changes == 2 && std::ranges::is_permutation(word, candidate) ? 0 : changes;
    return std::pair(word.size() > 3 && candidate.starts_with(word) ? std::min<std::size_t>(edits, 2) : edits, edits);
  };
  const auto best = std::ranges::min_element(candidates, {}, distance);
  return best == candidates.end() ? std::string() : *best;
}

}  // namespace adze

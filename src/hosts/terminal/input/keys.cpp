#include "hosts/terminal/input/keys.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/result.hpp"
#include "base/text.hpp"

namespace adze::terminal {
namespace {

constexpr char escape_byte = '\x1b';
constexpr std::string_view paste_start = "\x1b[200~";
constexpr std::string_view paste_end = "\x1b[201~";
constexpr std::size_t longest_sequence = 64;

// As the protocols count them.
constexpr int with_shift = 1;
constexpr int with_alt = 2;
constexpr int with_ctrl = 4;

Key named_key(std::string_view name, int modifiers) {
  return {Key::Kind::named,
          fmt::format("{}{}{}{}", (modifiers & with_ctrl) != 0 ? "ctrl-" : "",
                      (modifiers & with_alt) != 0 ? "alt-" : "", (modifiers & with_shift) != 0 ? "shift-" : "", name)};
}

// The letter that the same key has on a US keyboard, for terminals that do not say.
std::int64_t on_us_keyboard(std::int64_t code) {
  constexpr std::u32string_view letters =
      U"фисвуапршолдьтщзйкыегмцчня"
      U"αβψδεφγηιξκλμνοπ;ρστθωςχυζ"
      U"שנבגקכעיןחלךצמםפ/רדאוה'סטז";
  const std::size_t place =
      code < 0x80 ? letters.npos
                  : letters.find(static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(code))));
  return place == letters.npos ? code : static_cast<std::int64_t>('a' + place % 26);
}

std::optional<Key> key_for_character(std::int64_t code, int modifiers) {
  // Kitty numbers the keypad from here: first the keys that type, and then those that move.
  constexpr std::int64_t keypad = 57399;
  constexpr std::string_view keypad_types = "0123456789./*-+\r=,";
  constexpr std::array keypad_moves = {"left",     "right", "up",  "down",   "pageup",
                                       "pagedown", "home",  "end", "insert", "delete"};
  if (code >= keypad && code < keypad + std::ssize(keypad_types))
    code = static_cast<unsigned char>(keypad_types[code - keypad]);
  if (const auto place = code - keypad - std::ssize(keypad_types); place >= 0 && place < std::ssize(keypad_moves))
    return named_key(keypad_moves[place], modifiers);
  if ((modifiers & (with_ctrl | with_alt)) != 0 && code <= 0x10FFFF) code = on_us_keyboard(code);
  if (code == '[' && modifiers == with_ctrl) return named_key("escape", 0);
  if (code == '\r') return named_key("enter", modifiers);
  if (code == '\t') return named_key("tab", modifiers);
  if (code == escape_byte) return named_key("escape", modifiers);
  if (code == 0x7F || code == '\b') return named_key("backspace", modifiers);
  if (code > 0 && code < ' ') {
    return named_key(ascii_lower(std::string(1, static_cast<char>(code + '@'))), modifiers | with_ctrl);
  }
  const bool function_key = code >= 57344 && code <= 63743;
  if (code <= 0 || code > 0x10FFFF || function_key) return std::nullopt;
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  std::string text = to_utf8({bytes.begin(), bytes.begin() + size});
  if ((modifiers & (with_ctrl | with_alt)) != 0) return named_key(text, modifiers);
  return Key{Key::Kind::typed, std::move(text)};
}

// `parameters` stand between "ESC [" and `last`.
std::optional<Key> key_for_sequence(std::string_view parameters, char last) {
  const std::vector<std::string_view> parts = split(parameters, ';');
  const auto number = [&](std::size_t i) {
    return i < parts.size() ? parse_integer(parts[i].substr(0, parts[i].find(':'))).value_or(0) : 0;
  };
  const int modifiers = number(1) > 0 ? static_cast<int>((number(1) - 1) & 7) : 0;
  if (parameters.find_first_of("?<=>") != std::string_view::npos) return std::nullopt;  // a report
  constexpr std::int64_t with_super = 8;
  if (last == 'u' && number(1) > 0 && ((number(1) - 1) & with_super) != 0) return std::nullopt;
  if (parameters.empty() && (last == 'I' || last == 'O')) return Key{Key::Kind::focus, last == 'I' ? "in" : "out"};
  // After the key come its shifted form, and its place on a US keyboard.
  const auto forms = split(parts.front(), ':');
  const bool by_place = forms.size() > 2 && number(0) >= 0x80 && (modifiers & (with_ctrl | with_alt)) != 0;
  if (last == 'u') return key_for_character(by_place ? parse_integer(forms[2]).value_or(0) : number(0), modifiers);
  if (last == '~' && number(0) == 27) return key_for_character(number(2), modifiers);
  if (last == 'Z') return named_key("tab", with_shift);
  constexpr std::string_view letters = "ABCDHF";
  constexpr std::array by_letter = {"up", "down", "right", "left", "home", "end"};
  if (letters.contains(last)) return named_key(by_letter[letters.find(last)], modifiers);
  constexpr std::array by_number = {"home", "insert", "delete", "end", "pageup", "pagedown", "home", "end"};
  if (last == '~' && number(0) >= 1 && number(0) <= 8) return named_key(by_number[number(0) - 1], modifiers);
  constexpr std::array function_keys = {11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24};
  if (const auto* found = std::ranges::find(function_keys, number(0)); last == '~' && found != function_keys.end())
    return named_key(fmt::format("f{}", found - function_keys.begin() + 1), modifiers);
  if (last == 'P' || last == 'Q' || last == 'S') return named_key(fmt::format("f{}", last - 'O'), modifiers);
  return std::nullopt;
}

// What follows "ESC O", which the keypad sends in its application mode.
std::optional<Key> key_for_single_shift(std::string_view parameters, char last) {
  if (last == 'M' || last == 'X' || (last >= 'j' && last <= 'y'))
    return key_for_character(last == 'X' ? '=' : last - 0x40, 0);
  return last == 'R' ? named_key("f3", 0) : key_for_sequence(parameters, last);
}

// The size of a report in the form of a string, such as the terminal's answer about its colours. It is 0 while that is
// unfinished, and nothing for other bytes.
std::optional<std::size_t> size_of_report(std::string_view bytes) {
  constexpr std::size_t longest_report = std::size_t{1} << 20;
  const std::string_view starts = bytes[1] == ']'   ? "0123456789Ll"
                                  : bytes[1] == 'P' ? "01>!$+="
                                  : bytes[1] == '_' ? "G"
                                                    : "";
  if (starts.empty() || (bytes.size() > 2 && !starts.contains(bytes[2]))) return std::nullopt;
  const std::size_t end = bytes.find_first_of("\a\x1b", 2);
  if (end == std::string_view::npos || bytes.substr(end) == "\x1b")
    return bytes.size() > longest_report ? bytes.size() : 0;
  return bytes[end] == '\a' ? end + 1 : bytes[end + 1] == '\\' ? end + 2 : end;
}

// Between two reads nobody types a line, Enter and more text, or all that a terminal's buffer holds. So this is a paste
// on a terminal that does not mark them.
bool looks_pasted(std::string_view bytes) {
  constexpr std::size_t full_buffer = 4000;
  const std::size_t enter = bytes.find('\r');
  const bool only_text = std::ranges::none_of(
      bytes, [](unsigned char c) { return c == 0x7F || (c < ' ' && c != '\r' && c != '\n' && c != '\t'); });
  const bool several_lines = enter != std::string_view::npos && !trim(bytes.substr(enter)).empty();
  return only_text && (several_lines || bytes.size() >= full_buffer);
}

}  // namespace

std::vector<Key> KeyDecoder::feed(std::string_view bytes) {
  std::vector<Key> keys;
  held_ += bytes;
  if (paste_ == Paste::none && looks_pasted(held_)) paste_ = Paste::guessed;
  std::string_view rest = held_;
  while (!rest.empty()) {
    const std::size_t used = paste_ == Paste::none ? take_key(rest, keys) : take_pasted(rest, keys);
    if (used == 0) break;
    rest.remove_prefix(used);
  }
  held_.erase(0, held_.size() - rest.size());
  return keys;
}

std::optional<Millis> KeyDecoder::timeout() const {
  if (paste_ == Paste::bracketed) return Millis(5000);
  if (paste_ == Paste::guessed || held_ == "\x1b" || held_ == "\x1b\x1b") return Millis(30);
  return held_.empty() ? std::nullopt : std::optional(Millis(500));
}

std::vector<Key> KeyDecoder::give_up() {
  const std::string held = std::exchange(held_, {});
  if (paste_ != Paste::none) return {end_paste()};
  if (held == "\x1b" || held == "\x1b\x1b") return std::vector(held.size(), named_key("escape", 0));
  if (held.size() == 2 && held[0] == escape_byte && held[1] != '[') return {named_key(held.substr(1), with_alt)};
  return {};
}

std::size_t KeyDecoder::take_key(std::string_view bytes, std::vector<Key>& keys) {
  if (bytes[0] == escape_byte) return take_escape(bytes, keys);
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) {
    if (auto key = lead == 0 ? key_for_character(' ', with_ctrl) : key_for_character(lead, 0))
      keys.push_back(std::move(*key));
    return 1;
  }
  const std::size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 1;
  std::size_t have = 1;
  while (have < size && have < bytes.size() && (bytes[have] & 0xC0) == 0x80) ++have;
  if (have < size && have == bytes.size()) return 0;
  if (is_utf8(bytes.substr(0, have))) keys.push_back({Key::Kind::typed, std::string(bytes.substr(0, have))});
  return have;
}

std::size_t KeyDecoder::take_escape(std::string_view bytes, std::vector<Key>& keys) {
  if (bytes.size() < 2) return 0;
  if (bytes[1] == escape_byte) {
    // Some terminals send Alt with an arrow as ESC before the arrow's own sequence.
    if (bytes.size() < 3) return 0;
    if (bytes[2] != '[' && bytes[2] != 'O') keys.push_back(named_key("escape", 0));
    return 1;
  }
  if (const auto size = size_of_report(bytes)) return *size;
  // An old report of the mouse has three more bytes, and a function key of Linux's console one.
  if (bytes.starts_with("\x1b[M")) return bytes.size() < 6 ? 0 : 6;
  if (bytes.starts_with("\x1b[[")) return bytes.size() < 4 ? 0 : 4;
  if (bytes[1] != '[' && bytes[1] != 'O') {
    if (static_cast<unsigned char>(bytes[1]) >= 0x80) {
      utf8proc_int32_t code = 0;
      const auto size =
          utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&bytes[1]), std::ssize(bytes) - 1, &code);
      if (size < 0 || on_us_keyboard(code) == code) return 1;
      keys.push_back(*key_for_character(code, with_alt));
      return 1 + size;
    }
    if (auto key = key_for_character(bytes[1], with_alt)) keys.push_back(std::move(*key));
    return 2;
  }
  std::size_t end = 2;
  while (end < bytes.size() && end < longest_sequence && bytes[end] >= ' ' && bytes[end] < '@') ++end;
  if (end == bytes.size()) return 0;
  if (bytes[end] < '@' || bytes[end] > '~') return end;
  if (bytes.starts_with(paste_start)) {
    paste_ = Paste::bracketed;
  } else if (auto key =
                 (bytes[1] == 'O' ? key_for_single_shift : key_for_sequence)(bytes.substr(2, end - 2), bytes[end])) {
    keys.push_back(std::move(*key));
  }
  return end + 1;
}

std::size_t KeyDecoder::take_pasted(std::string_view bytes, std::vector<Key>& keys) {
  if (bytes.starts_with(paste_end)) {
    keys.push_back(end_paste());
    return paste_end.size();
  }
  if (paste_end.starts_with(bytes)) return 0;
  const std::string_view text = bytes.substr(0, bytes.find(escape_byte, 1));
  if (pasted_.size() <= max_paste_bytes) pasted_ += text;
  return text.size();
}

Key KeyDecoder::end_paste() {
  paste_ = Paste::none;
  const std::string bytes = std::exchange(pasted_, {});
  if (bytes.size() > max_paste_bytes) return {Key::Kind::too_long, ""};
  std::string text = to_utf8(plain_text(bytes));
  std::ranges::replace(text, '\r', '\n');
  return {Key::Kind::pasted, std::move(text)};
}

}  // namespace adze::terminal

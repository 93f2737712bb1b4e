#include "hosts/terminal/input/vim_motions.hpp"

#include <algorithm>

namespace adze::terminal {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view bracket_pairs = "()[]{}<>";

// A text in runs of white space, of letters and of other signs. For Vim's WORDs the last two are one kind.
struct Runs {
  std::string_view text;
  bool big = false;

  int kind(std::size_t at) const {
    const auto byte = static_cast<unsigned char>(at < text.size() ? text[at] : ' ');
    return byte <= ' ' ? 0 : big || byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0 ? 1 : 2;
  }
  std::size_t end(std::size_t at) const {
    for (const int own = kind(at); at < text.size() && kind(at) == own;) ++at;
    return at;
  }
  std::size_t start(std::size_t at) const {
    while (at > 0 && kind(at - 1) == kind(at)) --at;
    return at;
  }
  std::size_t past_space(std::size_t at) const { return kind(at) == 0 ? end(at) : at; }
};

// The partner of the bracket `own`, looking from `at` on in that direction.
std::size_t partner(std::string_view text, std::size_t at, char own) {
  const std::size_t place = bracket_pairs.find(own);
  const char wanted = bracket_pairs[place ^ 1];
  for (int depth = 0; at < text.size(); at += place % 2 == 0 ? 1 : -1) {
    if (text[at] == wanted && depth-- == 0) return at;
    depth += text[at] == own ? 1 : 0;
  }
  return nowhere;
}

std::size_t first_mark(const Editor& editor, std::size_t offset) {
  return std::min(editor.text().find_first_not_of(" \t", editor.line_start(offset)), editor.line_end(offset));
}

std::size_t by_words(const Editor& editor, std::size_t at, char key) {
  const Runs runs{editor.text(), std::isupper(key) != 0};
  if (key == 'w' || key == 'W') return runs.past_space(runs.end(at));
  if (key == 'e' || key == 'E')
    return std::max(at, editor.step_from(runs.end(runs.past_space(editor.step_from(at, true))), false));
  if (at > 0 && runs.kind(at - 1) == 0) at = runs.start(at - 1);
  return at == 0 ? 0 : runs.start(at - 1);
}

std::optional<Motion> to_character(const Editor& editor, std::string_view keys, std::size_t count) {
  const bool forward = std::islower(keys[0]) != 0;
  const std::string_view line = std::string_view(editor.text()).substr(0, editor.line_end(editor.caret()));
  std::size_t at = editor.caret();
  for (; count > 0; --count) {
    at = forward ? line.find(keys.substr(1), at + 1) : at == 0 ? nowhere : line.rfind(keys.substr(1), at - 1);
    if (at == nowhere || at < editor.line_start(editor.caret())) return std::nullopt;
  }
  if (keys[0] == 't' || keys[0] == 'T') at = editor.step_from(at, !forward);
  return Motion{at, forward ? Motion::Kind::inclusive : Motion::Kind::exclusive};
}

std::size_t by_paragraphs(std::string_view text, std::size_t at, bool forward) {
  if (forward) return std::min(text.find("\n\n", text.find_first_not_of('\n', at)), text.size() - 1) + 1;
  const std::size_t before = at == 0 ? nowhere : text.find_last_not_of('\n', at - 1);
  return before == nowhere ? 0 : text.substr(0, before).rfind("\n\n") + 1;
}

// One after a backslash does not count.
std::size_t find_quote(std::string_view line, char quote, std::size_t from) {
  std::size_t at = line.find(quote, from);
  while (at != nowhere && at > 0 && line[at - 1] == '\\') at = line.find(quote, at + 1);
  return at;
}

}  // namespace

std::optional<Motion> vim_motion(const Editor& editor, std::string_view keys, std::size_t count) {
  using enum Motion::Kind;
  const std::string& text = editor.text();
  const char key = keys.front();
  const std::size_t times = std::max<std::size_t>(count, 1);
  std::size_t at = editor.caret();
  const auto down = [&](std::size_t lines) {
    for (; lines > 0 && editor.line_end(at) < text.size(); --lines) at = editor.line_end(at) + 1;
  };
  if (std::string_view("fFtT").contains(key)) return to_character(editor, keys, times);
  if (key == '0' || key == '^') return Motion{key == '0' ? editor.line_start(at) : first_mark(editor, at)};
  if (key == '$' || key == '_') {
    down(times - 1);
    return key == '$' ? Motion{editor.line_end(at)} : Motion{first_mark(editor, at), by_lines};
  }
  if (key == 'G' || keys == "gg") {
    at = 0;
    down(key == 'G' && count == 0 ? text.size() : times - 1);
    return Motion{first_mark(editor, at), by_lines};
  }
  if (key == 'j' || key == 'k') {
    if (key == 'j') down(times);
    for (std::size_t left = key == 'k' ? times : 0; left > 0 && editor.line_start(at) > 0; --left)
      at = editor.line_start(at) - 1;
    return at == editor.caret() ? std::nullopt : std::optional(Motion{editor.line_start(at), by_lines});
  }
  if (key == '{' || key == '}') {
    for (std::size_t left = times; left > 0; --left) at = by_paragraphs(text, at, key == '}');
    return Motion{at};
  }
  if (keys == "ge" || keys == "gE") {
    const Runs runs{text, keys == "gE"};
    for (std::size_t left = times; left > 0; --left) {
      at = runs.start(at);
      at = editor.step_from(at > 0 && runs.kind(at - 1) == 0 ? runs.start(at - 1) : at, false);
    }
    return Motion{at, inclusive};
  }
  if (key == '%') {
    at = text.find_first_of("()[]{}", at);
    if (at >= editor.line_end(editor.caret())) return std::nullopt;
    at = partner(text, bracket_pairs.find(text[at]) % 2 == 0 ? at + 1 : at - 1, text[at]);
    return at == nowhere ? std::nullopt : std::optional(Motion{at, inclusive});
  }
  if (!std::string_view("hl wWbBeE").contains(key)) return std::nullopt;
  for (std::size_t left = times; left > 0; --left) {
    if (key == 'h') at = std::max(editor.step_from(at, false), editor.line_start(at));
    if (key == 'l' || key == ' ') at = std::min(editor.step_from(at, true), editor.line_end(at));
    if (std::string_view("wWbBeE").contains(key)) at = by_words(editor, at, key);
  }
  return Motion{at, key == 'e' || key == 'E' ? inclusive : exclusive};
}

std::optional<std::pair<std::size_t, std::size_t>> vim_object(const Editor& editor, std::string_view keys,
                                                              std::size_t count) {
  const std::string_view text = editor.text();
  const std::size_t caret = editor.caret();
  const bool around = keys[0] == 'a';
  const char key = keys[1] == 'b' ? '(' : keys[1] == 'B' ? '{' : keys[1];
  if (key == 'w' || key == 'W') {
    const std::size_t line = editor.line_start(caret);
    const Runs runs{text.substr(line, editor.line_end(caret) - line), key == 'W'};
    std::size_t begin = runs.start(caret - line);
    std::size_t end = begin;
    for (std::size_t left = std::max<std::size_t>(count, 1); left > 0; --left)
      end = runs.end(around ? runs.past_space(end) : end);
    if (around && runs.kind(begin) != 0 && runs.past_space(end) == end && begin > 0 && runs.kind(begin - 1) == 0) {
      begin = runs.start(begin - 1);
    } else if (around && runs.kind(begin) != 0) {
      end = runs.past_space(end);
    }
    return std::pair(line + begin, line + end);
  }
  if (key == 'p') {
    const std::size_t gap = text.substr(0, caret).rfind("\n\n");
    const std::size_t end = std::min(text.find("\n\n", caret), text.size());
    if (!around) return std::pair(gap == nowhere ? 0 : gap + 2, end);
    // The blank lines after it, or else the one before.
    if (end == text.size()) return std::pair(gap + 1, end);
    return std::pair(gap == nowhere ? 0 : gap + 2, std::min(text.find_first_not_of('\n', end), text.size()) - 1);
  }
  std::size_t open = nowhere;
  std::size_t close = nowhere;
  if (const std::size_t place = bracket_pairs.find(key); place != nowhere) {
    const char opening = bracket_pairs[place & ~std::size_t{1}];
    open = text.substr(caret).starts_with(opening) ? caret : partner(text, caret - 1, bracket_pairs[place | 1]);
    if (open == nowhere) open = text.find(opening, caret);
    if (open != nowhere) close = partner(text, open + 1, opening);
  } else if (std::string_view("\"'`").contains(key)) {
    const std::string_view line = text.substr(0, editor.line_end(caret));
    for (std::size_t from = editor.line_start(caret); (open = find_quote(line, key, from)) != nowhere;
         from = close + 1) {
      close = find_quote(line, key, open + 1);
      if (close >= caret) break;
    }
  }
  if (open == nowhere || close == nowhere) return std::nullopt;
  if (!around) return std::pair(open + 1, close);
  if (bracket_pairs.contains(key)) return std::pair(open, close + 1);
  // As with a word, the space after the quotes goes too, or else that before.
  const std::size_t end = std::min(text.find_first_not_of(' ', close + 1), text.size());
  return std::pair(end > close + 1 ? open : text.substr(0, open).find_last_not_of(' ') + 1, end);
}

}  // namespace adze::terminal

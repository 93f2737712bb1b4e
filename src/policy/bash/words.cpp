#include <charconv>

#include <algorithm>
#include "base/result.hpp"
#include "base/text.hpp"
#include "policy/bash/parser.hpp"

namespace adze::bash {
namespace {

bool in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool starts_name(char c) { return in_name(c) && (c < '0' || c > '9'); }

void add_text(Word& word, std::string_view text, bool quoted) {
  if (word.pieces.empty() || word.pieces.back().kind != Piece::Kind::text || word.pieces.back().quoted != quoted) {
    word.pieces.push_back({.quoted = quoted});
  }
  word.pieces.back().text += text;
}

// One piece in place of many, with all that they run.
Piece folded(Word inner, std::string_view source) {
  Piece piece{.kind = Piece::Kind::expansion, .text = std::string(source)};
  for (Piece& part : inner.pieces) std::ranges::move(part.script, std::back_inserter(piece.script));
  return piece;
}

std::string utf8_of(std::uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes{static_cast<char>((0xFF80U >> more) | (code >> (6 * more)))};
  for (int i = more - 1; i >= 0; --i) bytes += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
  return bytes;
}

// Decodes the escape that follows a backslash in `$'…'`, and takes it off `rest`.
std::string ansi_escape(std::string_view& rest) {
  constexpr std::string_view letters = "abeEfnrtv\\'\"?";
  constexpr std::string_view meanings = "\a\b\x1B\x1B\f\n\r\t\v\\'\"?";
  const char kind = rest.front();
  if (const std::size_t found = letters.find(kind); found != std::string_view::npos) {
    rest.remove_prefix(1);
    return {meanings[found]};
  }
  if (kind == 'c' && rest.size() > 1) {
    const char control = static_cast<char>(rest[1] & 0x1F);
    rest.remove_prefix(2);
    return {control};
  }
  const bool hex = kind == 'x' || kind == 'u' || kind == 'U';
  const std::string_view digits = hex ? rest.substr(1, kind == 'x' ? 2 : kind == 'u' ? 4 : 8) : rest.substr(0, 3);
  std::uint32_t code = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), code, hex ? 16 : 8);
  if (error != std::errc()) return "\\";
  rest.remove_prefix(end - rest.data());
  return hex && kind != 'x' ? utf8_of(code) : std::string{static_cast<char>(code)};
}

}  // namespace

bool Parser::sees_word() const {
  return !at_end() && (!std::string_view(" \t\n;&|()<>").contains(peek()) || sees("<(") || sees(">("));
}

Word Parser::word() {
  Word word;
  if (!sees_word()) stop_at_unexpected();
  while (sees_word()) {
    if (sees("<(") || sees(">(")) {
      ++at_;
      word.pieces.push_back(substitution());
    } else if (peek(1) == '(' && std::string_view("?*+@!").contains(peek())) {
      // An extended pattern. `*` matches all that it could.
      ++at_;
      Piece pattern = expansion('(', ')');
      if (!pattern.script.empty()) word.pieces.push_back(std::move(pattern));
      add_text(word, "*", false);
    } else if (!special_piece(word, false)) {
      add_text(word, text_.substr(at_++, 1), false);
    }
  }
  return word;
}

// Of `NAME=`, `NAME+=` or `NAME[…]=` here, the length of the name; else 0.
std::size_t Parser::assignment_length() const {
  constexpr std::size_t longest_subscript = 1000;
  if (!starts_name(peek())) return 0;
  std::size_t length = 0;
  while (in_name(peek(length))) ++length;
  std::size_t end = length;
  for (int open = 0; (open > 0 || (end == length && peek(end) == '[')) && end < length + longest_subscript; ++end) {
    open += peek(end) == '[' ? 1 : peek(end) == ']' ? -1 : 0;
  }
  return peek(end) == '=' || (peek(end) == '+' && peek(end + 1) == '=') ? length : 0;
}

Word Parser::assignment(std::size_t name_length) {
  Word whole;
  add_text(whole, text_.substr(at_, name_length), false);
  at_ += name_length;
  if (peek() == '[') whole.pieces.push_back(expansion('[', ']'));
  const bool appends = take("+");
  if (!take("=")) stop_at_unexpected();
  add_text(whole, "=", false);
  // `A+=x` is `A=$A` and then `x`.
  if (appends) whole.pieces.push_back({.kind = Piece::Kind::variable, .text = whole.pieces.front().text});
  const auto append_word = [this](Word& to) { std::ranges::move(word().pieces, std::back_inserter(to.pieces)); };
  if (const std::size_t start = at_; take("(")) {
    Word elements;
    for (skip_lines(); sees_word(); skip_lines()) append_word(elements);
    expect(")");
    whole.pieces.push_back(folded(std::move(elements), text_.substr(start, at_ - start)));
  }
  if (sees_word()) append_word(whole);
  return whole;
}

// Takes the quoting or the expansion that starts here, if one does.
bool Parser::special_piece(Word& word, bool in_quotes) {
  if (take("\\\n")) return true;
  if (in_quotes && peek() != '$' && peek() != '`') return false;
  if (peek() == '$') {
    dollar(word, in_quotes);
  } else if (peek() == '`') {
    word.pieces.push_back(backquotes(in_quotes));
  } else if (take("\\")) {
    add_text(word, at_end() ? "\\" : text_.substr(at_++, 1), true);
  } else if (take("'")) {
    single_quotes(word);
  } else if (take("\"")) {
    expanding_text(word, '"');
  } else {
    return false;
  }
  return true;
}

void Parser::single_quotes(Word& word) {
  const std::size_t end = text_.find('\'', at_);
  if (end == std::string_view::npos) return stop("a `'` is not closed");
  add_text(word, text_.substr(at_, end - at_), true);
  at_ = end + 1;
}

void Parser::ansi_quotes(Word& word) {
  const std::size_t start = at_;
  while (!at_end() && peek() != '\'') at_ = std::min(at_ + (peek() == '\\' ? 2 : 1), text_.size());
  std::string_view rest = text_.substr(start, at_ - start);
  if (!take("'")) return stop("a `'` is not closed");
  std::string text;
  while (!rest.empty()) {
    const char next = rest.front();
    rest.remove_prefix(1);
    text += next == '\\' && !rest.empty() ? ansi_escape(rest) : std::string{next};
  }
  add_text(word, std::string_view(text).substr(0, text.find('\0')), true);
}

// Between double quotes, or with no `closer` the body of a here-document.
void Parser::expanding_text(Word& word, char closer) {
  const Level level(*this);
  add_text(word, "", true);
  while (!at_end() && peek() != closer) {
    const char next = peek(1);
    if (peek() == '\\' && (next == '$' || next == '`' || next == '\\' || (next == '"' && closer == '"'))) {
      add_text(word, text_.substr(at_ + 1, 1), true);
      at_ += 2;
    } else if (!special_piece(word, true)) {
      add_text(word, text_.substr(at_++, 1), true);
    }
  }
  if (closer == '"' && !take("\"")) stop("a `\"` is not closed");
}

void Parser::dollar(Word& word, bool in_quotes) {
  ++at_;
  while (take("\\\n")) {
  }
  const std::size_t start = at_;
  if (!in_quotes && take("'")) return ansi_quotes(word);
  if (!in_quotes && take("\"")) return expanding_text(word, '"');

  Piece piece{.kind = Piece::Kind::variable};
  if (sees_arithmetic()) {
    piece = expansion('(', ')');
  } else if (peek() == '(') {
    piece = substitution();
  } else if (peek() == '[') {
    piece = expansion('[', ']');
  } else if (peek() == '{') {
    piece = expansion('\0', '}');
    const std::string name = piece.text.substr(1, piece.text.size() - 2);
    if (!name.empty() && std::ranges::all_of(name, in_name)) piece = {.kind = Piece::Kind::variable, .text = name};
  } else if (starts_name(peek())) {
    while (in_name(peek())) ++at_;
    piece.text = text_.substr(start, at_ - start);
  } else if (!at_end() && std::string_view("0123456789@*#?-$!").contains(peek())) {
    piece.text = text_.substr(at_++, 1);
  } else {
    return add_text(word, "$", in_quotes);
  }
  piece.quoted = in_quotes;
  word.pieces.push_back(std::move(piece));
}

Piece Parser::substitution() {
  ++at_;
  // A here-document that was opened before it starts after the line on which it ends.
  std::vector<OpenDocument> outer = std::exchange(documents_, {});
  ++substitutions_;
  Piece piece{.kind = Piece::Kind::substitution, .script = list()};
  --substitutions_;
  expect(")");
  std::ranges::move(documents_, std::back_inserter(outer));
  documents_ = std::move(outer);
  return piece;
}

Piece Parser::backquotes(bool in_quotes) {
  std::string inner;
  for (++at_; !at_end() && peek() != '`'; ++at_) {
    const char next = peek(1);
    if (peek() == '\\' && (next == '$' || next == '`' || next == '\\' || (in_quotes && next == '"'))) ++at_;
    inner += peek();
  }
  if (!take("`")) stop("a backquote is not closed");
  Parsed parsed = Parser(inner, depth_ + 1).parse_all();
  if (!parsed.error.empty()) stop(parsed.error);
  return {.kind = Piece::Kind::substitution, .quoted = in_quotes, .script = std::move(parsed.script)};
}

// From the bracket here to its match. Without an `opener`, further ones do not nest.
void Parser::enclosed(Word& word, char opener, char closer) {
  const Level level(*this);
  add_text(word, text_.substr(at_++, 1), false);
  for (int open = 1; open > 0;) {
    if (at_end()) return stop(fmt::format("`{}` is missing", closer));
    if (special_piece(word, false)) continue;
    open += peek() == opener ? 1 : peek() == closer ? -1 : 0;
    add_text(word, text_.substr(at_++, 1), false);
  }
}

Piece Parser::expansion(char opener, char closer) {
  const std::size_t start = at_;
  Word inner;
  enclosed(inner, opener, closer);
  return folded(std::move(inner), text_.substr(start, at_ - start));
}

// `((` opens two subshells instead, unless both brackets close together.
bool Parser::sees_arithmetic() const {
  if (!sees("((")) return false;
  int open = 1;
  for (std::size_t ahead = 2; at_ + ahead < text_.size(); ++ahead) {
    const char next = peek(ahead);
    if (next == '\\') ++ahead;
    if (next == '\'' || next == '"') ahead = std::min(text_.find(next, at_ + ahead + 1), text_.size()) - at_;
    open += next == '(' ? 1 : next == ')' ? -1 : 0;
    if (open == 0) return peek(ahead + 1) == ')';
  }
  return true;
}

}  // namespace adze::bash

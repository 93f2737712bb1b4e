#include "policy/commands/argument.hpp"

#include "base/text.hpp"

namespace adze::commands {
namespace {

constexpr std::size_t max_alternatives = 64;
constexpr std::size_t max_braced_bytes = 2048;

// In a marked word, a backslash stands before each quoted byte, and NUL for a part of unknown value.
std::string marked(const bash::Word& word, const std::string& home) {
  std::string text;
  const auto add_quoted = [&](std::string_view bytes) {
    for (const char byte : bytes) text += {'\\', byte};
  };
  for (const bash::Piece& piece : word.pieces) {
    using Kind = bash::Piece::Kind;
    const bool is_home =
        (piece.kind == Kind::variable && piece.text == "HOME") ||
        (piece.kind == Kind::expansion &&
         (piece.text.starts_with("{HOME:?") || piece.text == "{HOME%/}" || piece.text.starts_with("{HOME:-")));
    if (is_home) {
      add_quoted(home);
    } else if (piece.kind == Kind::variable && piece.text == "?") {
      add_quoted("0");  // some number, and so neither an option nor a way out of a folder
    } else if (piece.kind != Kind::text) {
      text += '\0';
    } else if (piece.quoted) {
      add_quoted(piece.text);
    } else {
      text += replace_all(piece.text, "\\", "\\\\");
    }
  }
  return text;
}

// Where the innermost `{a,b}` opens, has its commas and closes; empty when there is none.
std::vector<std::size_t> brace_marks(std::string_view word) {
  std::vector<std::vector<std::size_t>> open;
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (word[at] == '\\') {
      ++at;
    } else if (word[at] == '{') {
      open.push_back({at});
    } else if ((word[at] == ',' || word[at] == '}') && !open.empty()) {
      open.back().push_back(at);
      if (word[at] == ',') continue;
      if (open.back().size() > 2) return open.back();
      open.pop_back();
    }
  }
  return {};
}

std::vector<std::string> without_braces(std::string word) {
  std::vector<std::string> done;
  std::vector<std::string> pending{std::move(word)};
  while (!pending.empty()) {
    std::string next = std::move(pending.back());
    pending.pop_back();
    const std::vector<std::size_t> marks = brace_marks(next);
    if (marks.empty()) {
      done.push_back(std::move(next));
      continue;
    }
    if (next.size() > max_braced_bytes || done.size() + pending.size() + marks.size() > max_alternatives) {
      return {std::string(1, '\0')};
    }
    for (std::size_t i = marks.size() - 1; i > 0; --i) {
      pending.push_back(next.substr(0, marks.front()) + next.substr(marks[i - 1] + 1, marks[i] - marks[i - 1] - 1) +
                        next.substr(marks.back() + 1));
    }
  }
  return done;
}

Argument unmarked(std::string_view word, const std::string& home) {
  Argument argument;
  // Bash also expands the `~` in `of=~/x`.
  const std::size_t equals = word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  const bool assigns = equals != std::string_view::npos && equals > 0 && word[equals] == '=';
  const std::size_t tilde = assigns ? equals + 1 : 0;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const char byte = word[at];
    if (byte == '\\') {
      argument.text += word[++at];
    } else if (byte == '~' && at == tilde && (at + 1 == word.size() || word[at + 1] == '/')) {
      argument.text += home;
    } else if (byte == '\0' || (byte == '~' && at == tilde)) {
      argument.text += unknown_part;
      argument.known = false;
    } else {
      argument.wild = argument.wild || byte == '*' || byte == '?' || (byte == ']' && argument.text.contains('['));
      argument.text += byte;
    }
  }
  return argument;
}

}  // namespace

Arguments expand(const bash::Word& word, const std::string& home) {
  Arguments arguments;
  for (const std::string& each : without_braces(marked(word, home))) arguments.push_back(unmarked(each, home));
  return arguments;
}

}  // namespace adze::commands

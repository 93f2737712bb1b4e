#include "tools/skills/expand.hpp"

#include "base/text.hpp"

namespace adze::skills {
namespace {

struct Placeholder {
  std::size_t length = 0;            // 0 where there is none
  std::optional<std::size_t> index;  // nothing for all arguments
  bool short_form = false;           // `$N`
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool continues_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// `text` starts with `$`.
Placeholder placeholder_at(std::string_view text) {
  constexpr std::string_view all = "$ARGUMENTS";
  const auto peek = [&](std::size_t at) { return at < text.size() ? text[at] : '\0'; };
  const bool long_form = text.starts_with(all);
  const std::size_t first = long_form ? all.size() + 1 : 1;
  std::size_t end = first;
  while (is_digit(peek(end)) && end < first + 4) ++end;
  const auto number = [&] {
    return static_cast<std::size_t>(parse_integer(text.substr(first, end - first)).value_or(0));
  };
  if (long_form && peek(all.size()) == '[' && end > first && peek(end) == ']') return {end + 1, number()};
  if (long_form) return {continues_name(peek(all.size())) ? 0 : all.size()};
  const bool is_price = (peek(end) == '.' || peek(end) == ',') && is_digit(peek(end + 1));
  if (end == first || continues_name(peek(end)) || is_price) return {};
  return {end, number(), true};
}

class Expansion {
 public:
  Expansion(const Skill& skill, std::string_view body, std::string_view arguments)
      : whole_(trim(arguments)),
        words_(split_arguments(arguments)),
        takes_short_form_(skill.is_command || !skill.argument_hint.empty()) {
    // Older commands count from 1. Only a `$0` or an index in brackets shows that this one does not.
    first_index_ = skill.is_command ? 1 : 0;
    for (std::size_t at = body.find('$'); at != std::string_view::npos; at = body.find('$', at + 1)) {
      const Placeholder found = at > 0 && body[at - 1] == '\\' ? Placeholder() : placeholder_at(body.substr(at));
      if (found.index && (!found.short_form || *found.index == 0)) first_index_ = 0;
    }
  }

  bool used_any() const { return used_; }

  std::string prose(std::string_view text) {
    std::string filled;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text.substr(at).starts_with("\\$") && is_taken(placeholder_at(text.substr(at + 1)))) {
        filled += text[++at];
      } else if (const Placeholder found = take(text.substr(at)); found.length > 0) {
        filled += !found.index ? whole_ : *found.index < words_.size() ? words_[*found.index] : "";
        at += found.length - 1;
      } else {
        filled += text[at];
      }
    }
    return filled;
  }

  // A reference to a variable is safe whatever quotes it stands in. Knowing them only keeps an argument one word.
  std::string script(std::string_view text, os::Variables& variables) {
    std::string filled;
    char quote = '\0';
    const auto refer = [&](const std::string& name, const std::string& value) {
      variables[name] = value;
      const std::string_view closing = quote == '\'' ? "'" : "";
      filled += quote == '"' ? fmt::format("${{{}}}", name) : fmt::format("{0}\"${{{1}}}\"{0}", closing, name);
    };
    const auto refer_to_word = [&](std::size_t index) { refer(fmt::format("ADZE_ARGUMENT_{}", index), words_[index]); };
    for (std::size_t at = 0; at < text.size(); ++at) {
      const Placeholder found = take(text.substr(at));
      if (found.length == 0) {
        filled += text[at];
        if (text[at] == '\\' && at + 1 < text.size() && (quote != '\'' || text[at + 1] == '$')) {
          filled += text[++at];
        } else if (text[at] == quote || (quote == '\0' && (text[at] == '"' || text[at] == '\''))) {
          quote = quote == '\0' ? text[at] : '\0';
        }
        continue;
      }
      at += found.length - 1;
      if (found.index && *found.index < words_.size()) refer_to_word(*found.index);
      if (!found.index && quote != '\0') refer("ADZE_ARGUMENTS", whole_);
      for (std::size_t index = 0; !found.index && quote == '\0' && index < words_.size(); ++index) {
        filled += index > 0 ? " " : "";
        refer_to_word(index);
      }
    }
    return filled;
  }

 private:
  bool is_taken(const Placeholder& found) const { return found.length > 0 && (!found.short_form || takes_short_form_); }

  // With its index counted from 0. A `$N` for which there is no argument stays text.
  Placeholder take(std::string_view text) {
    Placeholder found = text.starts_with('$') ? placeholder_at(text) : Placeholder();
    if (!is_taken(found)) return {};
    if (found.short_form) found.index = found.index.value_or(0) - first_index_;
    if (found.short_form && found.index >= words_.size()) return {};
    used_ = true;
    return found;
  }

  const std::string whole_;
  const std::vector<std::string> words_;
  const bool takes_short_form_;
  std::size_t first_index_ = 0;
  bool used_ = false;
};

}  // namespace

std::vector<std::string> split_arguments(std::string_view arguments) {
  std::vector<std::string> words;
  bool inside = false;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const char c = arguments[at];
    if (std::string_view(" \t\r\n").contains(c)) {
      inside = false;
      continue;
    }
    if (!std::exchange(inside, true)) words.emplace_back();
    std::size_t close = c == '"' || c == '\'' ? arguments.find(c, at + 1) : std::string_view::npos;
    while (c == '"' && close != std::string_view::npos && arguments[close - 1] == '\\')
      close = arguments.find(c, close + 1);
    if (close != std::string_view::npos) {
      const std::string_view quoted = arguments.substr(at + 1, close - at - 1);
      words.back() += c == '"' ? replace_all(quoted, "\\\"", "\"") : quoted;
      at = close;
    } else {
      words.back() += c == '\\' && at + 1 < arguments.size() ? arguments[++at] : c;
    }
  }
  return words;
}

Result<std::string> expand(const Skill& skill, std::string_view body, std::string_view arguments,
                           const RunCommand& run) {
  Expansion expansion(skill, body, arguments);
  std::string text;
  std::size_t done = 0;
  for (std::size_t at = body.find("!`"); at != std::string_view::npos; at = body.find("!`", std::max(at + 1, done))) {
    const std::size_t close = body.find('`', at + 2);
    if (close == std::string_view::npos) break;
    if (close == at + 2 || (at > 0 && !std::string_view(" \t\n").contains(body[at - 1]))) continue;
    text += expansion.prose(body.substr(done, at - done));
    os::Variables variables;
    const std::string script = expansion.script(body.substr(at + 2, close - at - 2), variables);
    text += TRY(run(script, variables));
    done = close + 1;
  }
  text += expansion.prose(body.substr(done));
  if (!expansion.used_any() && !trim(arguments).empty()) text += fmt::format("\n\nThe user adds: {}", trim(arguments));
  return text;
}

}  // namespace adze::skills

#include "workspace/front_matter.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include "base/text.hpp"

namespace adze {
namespace {

constexpr std::size_t max_front_matter_bytes = std::size_t{64} << 10;

std::string on_one_line(std::string_view text) {
  std::string line;
  const std::string plain = replace_all(text, "\u00A0", " ");
  for (const char c : trim(plain)) {
    const bool space = c == ' ' || c == '\t' || c == '\r' || c == '\n';
    if (!space || !line.ends_with(' ')) line += space ? ' ' : c;
  }
  return to_utf8(std::move(line));
}

// The value of a key as YAML has it: its one text, or those of its list. Nothing where YAML refuses the text.
std::optional<std::vector<std::string>> parsed_values(std::string_view yaml, std::string_view key) {
  try {
    const YAML::Node root = YAML::Load(std::string(yaml));
    std::vector<std::string> values;
    for (const auto& entry : root.IsMap() ? root : YAML::Node()) {
      if (ascii_lower(entry.first.Scalar()) != key) continue;
      if (entry.second.IsScalar()) values.push_back(on_one_line(entry.second.Scalar()));
      for (const auto& item : entry.second.IsSequence() ? entry.second : YAML::Node())
        values.push_back(on_one_line(item.Scalar()));
    }
    return values;
  } catch (const YAML::Exception&) {
    return std::nullopt;
  }
}

// In `Fix #12` the mark is part of the text, whatever YAML says.
std::string_view without_comment(std::string_view value) {
  return trim(value.substr(0, value.starts_with("# ") ? 0 : value.find(" # ")));
}

std::string_view without_quotes(std::string_view value) {
  const bool quoted = value.size() > 1 && value.find_first_of("\"'") == 0 && value.back() == value.front();
  return quoted ? value.substr(1, value.size() - 2) : value;
}

void add_items(std::string_view text, std::string_view separators, std::vector<std::string>& items) {
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && std::string_view("({").contains(text[at])) ++depth;
    if (at < text.size() && std::string_view(")}").contains(text[at])) depth = std::max(depth - 1, 0);
    if (at < text.size() && (depth > 0 || !separators.contains(text[at]))) continue;
    std::string item = on_one_line(without_quotes(trim(text.substr(start, at - start))));
    if (!item.empty()) items.push_back(std::move(item));
    start = at + 1;
  }
}

}  // namespace

Result<FrontMatter> FrontMatter::of(std::string_view file) {
  std::optional<std::size_t> start;
  for (std::size_t at = file.size() - without_mark(file).size(); at < std::min(file.size(), max_front_matter_bytes);) {
    const std::size_t next = std::min(file.find('\n', at), file.size() - 1) + 1;
    const std::string_view line = file.substr(at, next - at);
    const bool fence = line.starts_with("---") && trim(line) == "---";
    if (fence && start) {
      FrontMatter front;
      front.yaml_ = file.substr(*start, at - *start);
      front.lines_ = split_lines(front.yaml_);
      front.body_offset_ = next;
      front.usual_form_ = std::ranges::any_of(front.lines_, [](std::string_view each) {
        return each.contains(':') && std::isalpha(static_cast<unsigned char>(each.front())) != 0;
      });
      return front;
    }
    if (fence) start = next;
    if (!start && !trim(line).empty()) break;
    at = next;
  }
  if (!start) return FrontMatter();
  return fail(Code::failed, "Its front matter has no closing `---` line within {}", byte_size(max_front_matter_bytes));
}

// The line that starts with the key, and those below that are indented or items of a list. Empty when there is none.
std::string_view FrontMatter::entry(std::string_view key) const {
  const auto first = std::ranges::find_if(lines_, [&](std::string_view line) {
    const std::size_t colon = line.find(':');
    return colon != std::string_view::npos && line.find_first_of(" \t") != 0 &&
           ascii_lower(without_quotes(trim(line.substr(0, colon)))) == key;
  });
  if (first == lines_.end()) return "";
  const auto next = std::find_if(
      first + 1, lines_.end(), [](std::string_view line) { return !line.empty() && line.find_first_of(" \t-#") != 0; });
  const auto last = std::find_if(std::reverse_iterator(next), lines_.rend(),
                                 [](std::string_view line) { return !line.starts_with('#'); });
  return {first->begin(), last->end()};
}

bool FrontMatter::has(std::string_view key) const { return usual_form_ ? !entry(key).empty() : !list(key).empty(); }

// The parser takes too long for hundreds of skills at each start, so it gets only what needs it.
std::string FrontMatter::text(std::string_view key) const {
  const auto parsed = [&](std::string_view yaml) {
    return join(parsed_values(yaml, key).value_or(std::vector<std::string>()), ", ");
  };
  if (!usual_form_) return parsed(yaml_);
  const std::string_view whole = entry(key);
  const std::string_view value = trim(whole.substr(whole.find(':') + 1));
  if (value.starts_with('|') || value.starts_with('>'))
    return on_one_line(value.substr(std::min(value.find('\n'), value.size())));
  const std::string_view bare = without_quotes(value);
  if (bare != value && bare.find_first_of(std::string{value.front(), '\\'}) == std::string_view::npos)
    return on_one_line(bare);

  const bool alias = value.starts_with('*') && !value.contains(' ');
  std::string read = alias ? parsed(yaml_) : value.find_first_of("\"'&!") == 0 ? parsed(whole) : "";
  return read.empty() ? on_one_line(without_quotes(without_comment(value))) : read;
}

// In the spellings of YAML 1.1 too, which many people write.
bool FrontMatter::flag(std::string_view key, bool otherwise) const {
  const std::string value = ascii_lower(text(key));
  const std::string word = value.substr(0, value.find(' '));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return otherwise;
}

std::vector<std::string> FrontMatter::list(std::string_view key, std::string_view separators) const {
  std::vector<std::string> items;
  const std::string_view whole = entry(key);
  std::string_view value = without_comment(trim(whole.substr(whole.find(':') + 1)));
  if (!usual_form_) {
    add_items(text(key), separators, items);
  } else if (value.starts_with('[') && value.ends_with(']')) {
    add_items(value.substr(1, value.size() - 2), ",", items);
  } else {
    for (const std::string_view line : split_lines(whole)) {
      if (trim(line).starts_with("- ")) add_items(without_quotes(without_comment(trim(line).substr(2))), ",", items);
    }
    if (items.empty()) add_items(text(key), separators, items);
  }
  return items;
}

}  // namespace adze

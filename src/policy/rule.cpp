#include "policy/rule.hpp"

#include <algorithm>
#include "base/text.hpp"
#include "policy/bash/parse.hpp"
#include "policy/commands/classify.hpp"
#include "policy/commands/programs.hpp"
#include "policy/host_pattern.hpp"

namespace adze {
namespace {

bool is_tool_name(std::string_view name) {
  const auto legal = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  return !name.empty() && std::ranges::all_of(name, legal);
}

Result<> add_plain_words(std::span<const bash::Word> given, std::vector<std::string>& words) {
  for (const bash::Word& word : given) {
    std::string& plain = words.emplace_back();
    for (const bash::Piece& piece : word.pieces) {
      if (piece.kind != bash::Piece::Kind::text || (!piece.quoted && piece.text.contains('*')))
        return std::unexpected(Error());
      plain += piece.text;
    }
  }
  return {};
}

// Nothing unless the text is one command of plain words.
std::optional<Rule> command_rule(std::string_view text) {
  const bash::Parsed parsed = bash::parse(text);
  if (!parsed.error.empty() || parsed.script.size() != 1) return std::nullopt;
  const bash::Pipeline& pipeline = parsed.script.front();
  if (pipeline.commands.size() != 1 || pipeline.background) return std::nullopt;
  const bash::Command& command = pipeline.commands.front();
  if (command.kind != bash::Command::Kind::simple || command.words.empty() || !command.redirects.empty())
    return std::nullopt;
  Rule rule{Rule::Kind::command};
  if (!add_plain_words(command.assignments, rule.variables) || !add_plain_words(command.words, rule.words))
    return std::nullopt;
  return rule;
}

// As in Claude Code, `git *` also covers `git` alone.
bool fits_line(std::string_view pattern, std::span<const std::string> words) {
  const std::string line = join(words, " ");
  return fits_wildcards(pattern, line) || (pattern.ends_with(" *") && fits_wildcards(pattern, line + ' '));
}

bool are_among(std::span<const std::string> variables, std::span<const std::string> others) {
  return std::ranges::all_of(variables, [&](const std::string& variable) {
    return commands::is_harmless_variable(variable) || std::ranges::count(others, variable) > 0;
  });
}

bool starts_with_words(std::span<const std::string> command, std::span<const std::string> words) {
  return command.size() >= words.size() && std::ranges::equal(command.first(words.size()), words);
}

}  // namespace

bool fits_wildcards(std::string_view pattern, std::string_view text) {
  const std::vector<std::string_view> pieces = split(pattern, '*');
  if (pieces.size() <= 1) return pattern == text;
  if (!text.starts_with(pieces.front())) return false;
  text.remove_prefix(pieces.front().size());
  for (const std::string_view piece : std::span(pieces).subspan(1, pieces.size() - 2)) {
    const std::size_t found = text.find(piece);
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + piece.size());
  }
  return text.ends_with(pieces.back());
}

Result<Rule> Rule::parse(std::string_view text, const Path& project) {
  text = trim(text);
  if (text == "observe") return Rule{Kind::observe, "observe"};
  if (text == "edit") return Rule{Kind::edit, "edit"};
  if (is_tool_name(text)) return Rule{Kind::tool, std::string(text)};

  const auto bad = [&](std::string_view why) {
    return fail(Code::invalid_arguments, "`{}` is no rule. {}", excerpt(text, 200), why);
  };
  const std::size_t open = text.ends_with(')') ? text.find('(') : std::string_view::npos;
  const std::string_view head = open == std::string_view::npos ? "" : text.substr(0, open);
  const std::string_view inside = head.empty() ? "" : trim(text.substr(open + 1, text.size() - open - 2));
  if (head == "shell" || head == "local.run_command") {
    if (auto rule = command_rule(inside)) return std::move(*rule);
    return bad(
        "Between the brackets go the first words of one command, with no `*`, variable or operator: shell(git "
        "push) covers all that starts so.");
  }
  if (head == "read" || head == "edit") {
    auto paths = PathPattern::parse(inside, project, project);
    if (!paths) return bad(paths.error().message);
    return Rule{
        .kind = head == "read" ? Kind::read : Kind::edit, .paths = std::move(*paths), .spelled = std::string(text)};
  }
  if (head == "host") {
    if (const auto entry = HostPattern::parse(inside); !entry) return bad(entry.error().message);
    return Rule{.kind = Kind::host, .pattern = std::string(inside), .spelled = std::string(text)};
  }
  if (head == "fetch") {
    const bool plain =
        !inside.empty() && (inside.starts_with('[') || inside.find_first_of("/:@ ") == std::string_view::npos);
    if (!plain) return bad("Between the brackets goes a host, as in example.com or *.example.com.");
    return Rule{.kind = Kind::fetch, .pattern = ascii_lower(inside), .spelled = std::string(text)};
  }
  return bad("A rule is a tool's name, shell(WORDS) as in shell(git push), read(GLOB), edit(GLOB) or fetch(HOST).");
}

std::string Rule::text() const {
  if (!spelled.empty()) return spelled;
  if (kind != Kind::command) return pattern;
  std::string line;
  for (const std::string& variable : variables) {
    const std::size_t value = variable.find('=') + 1;
    line += fmt::format("{}{} ", variable.substr(0, value), bash::quoted(variable.substr(value)));
  }
  return fmt::format("shell({}{})", line, bash::command_line(words));
}

bool Rule::grants(const CommandPart& part) const {
  if (kind == Kind::line) {
    std::vector<std::string> all = part.variables;
    all.insert(all.end(), part.words.begin(), part.words.end());
    // Else `* --version` would cover a command with any variables.
    const auto named = [&](const std::string& variable) {
      return pattern.contains(variable.substr(0, variable.find('=') + 1));
    };
    return std::ranges::all_of(part.variables, named) && fits_line(pattern, all);
  }
  return kind == Kind::command && starts_with_words(part.words, words) && are_among(part.variables, variables) &&
         are_among(variables, part.variables);
}

bool Rule::denies(const CommandPart& part) const {
  if ((kind != Kind::command && kind != Kind::line) || part.words.empty() || !are_among(variables, part.variables))
    return false;
  const auto fits = [&](std::span<const std::string> command) {
    return kind == Kind::line ? fits_line(pattern, command) : starts_with_words(command, words);
  };
  std::vector<std::string> plain = part.words;
  plain.front() = commands::base_name(part.words.front());
  if (fits(part.words) || fits(plain) || grants(part)) return true;
  const auto subcommand = static_cast<std::ptrdiff_t>(commands::subcommand_index(part.words));
  if (subcommand > 1) plain.erase(plain.begin() + 1, plain.begin() + subcommand);
  return fits(plain);
}

bool Rule::fits_host(std::string_view host) const {
  // A final dot makes no other host.
  return kind == Kind::fetch && !host.empty() &&
         fits_wildcards(pattern, host.substr(0, host.find_last_not_of('.') + 1));
}

Rule rule_for(const CommandPart& part) {
  const auto kept = std::span(part.words).first(std::min(commands::telling_words(part.words), part.words.size()));
  return {.kind = Rule::Kind::command, .variables = part.variables, .words = {kept.begin(), kept.end()}};
}

}  // namespace adze

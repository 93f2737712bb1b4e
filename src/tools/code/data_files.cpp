#include "tools/code/data_files.hpp"

#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>
#include <sstream>

#include "base/text.hpp"
#include "base/toml.hpp"

namespace adze::code {
namespace {

// It builds nothing, so aliases cannot blow a document up.
struct YamlEvents final : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark mark, YAML::anchor_t /*anchor*/) override {
    if (!open.empty() && open.back().is_block_map && open.back().nodes % 2 == 1) lone_keys.push_back(last_line);
    add_node(mark);
  }
  void OnAlias(Mark mark, YAML::anchor_t /*anchor*/) override { add_node(mark); }
  void OnScalar(Mark mark, Text /*tag*/, YAML::anchor_t /*anchor*/, Text /*value*/) override { add_node(mark); }
  void OnSequenceStart(Mark mark, Text /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {
    add_node(mark);
    open.emplace_back();
  }
  void OnSequenceEnd() override { open.pop_back(); }
  void OnMapStart(Mark mark, Text /*tag*/, YAML::anchor_t /*anchor*/, YAML::EmitterStyle::value style) override {
    add_node(mark);
    open.push_back({style == YAML::EmitterStyle::Block});
  }
  void OnMapEnd() override { open.pop_back(); }

  void add_node(Mark mark) {
    if (!open.empty()) ++open.back().nodes;
    last_line = static_cast<std::size_t>(mark.line);
  }

  struct Collection {
    bool is_block_map = false;
    std::size_t nodes = 0;
  };
  std::vector<Collection> open;
  std::size_t last_line = 0;
  std::vector<std::size_t> lone_keys;  // the lines, from 0, of keys without a value
};

// The parser lets a quote run to the end of the text, and takes a line without a colon for a key.
std::optional<Problem> yaml_error(const std::string& text) {
  const std::vector<std::string_view> lines = split_lines(text);
  std::istringstream stream(text + "\n---\n");
  YamlEvents events;
  try {
    // On a stray comma, the parser gives empty documents without end.
    YAML::Parser parser(stream);
    for (std::size_t left = text.size(); left > 0 && parser.HandleNextDocument(events);) --left;
  } catch (const YAML::Exception& error) {
    const auto line = static_cast<std::size_t>(std::max(error.mark.line, 0) + 1);
    const bool is_open = line > lines.size() && error.msg == YAML::ErrorMsg::DOC_IN_SCALAR;
    return Problem{std::clamp<std::size_t>(line, 1, std::max<std::size_t>(lines.size(), 1)),
                   "It is not valid YAML: " + (is_open ? "a quote is never closed" : error.msg)};
  }
  for (const std::size_t line : events.lone_keys) {
    if (line < lines.size() && lines[line].find_first_of(":?") == std::string_view::npos && !text.contains("? "))
      return Problem{line + 1, "It is not valid YAML: a key has no colon"};
  }
  return std::nullopt;
}

// The programs that read some JSON files take comments and trailing commas. Those become spaces, so that lines stay.
std::string strict_json(const Path& file, std::string text) {
  const std::string name = ascii_lower(file.filename().native());
  if (!name.starts_with("tsconfig") && !name.starts_with("jsconfig") && !name.ends_with("devcontainer.json") &&
      file.parent_path().filename() != ".vscode")
    return text;
  for (const std::string extra : {R"((//.*|/\*(?s:.*?)(?:\*/|$)))", R"((,)\s*[\]}])"}) {
    const RE2 string_or_extra(R"("(?:[^"\\\n]|\\.)*"?|)" + extra);
    re2::StringPiece found;
    for (re2::StringPiece rest = text; RE2::FindAndConsume(&rest, string_or_extra, &found);) {
      if (found.empty()) continue;
      for (char& byte : std::span(text).subspan(found.data() - text.data(), found.size()))
        byte = byte == '\n' ? '\n' : ' ';
    }
  }
  return text;
}

}  // namespace

bool is_data_file(const Path& file) {
  const std::string ending = ascii_lower(file.extension().native());
  return ending == ".json" || ending == ".toml" || ending == ".yaml" || ending == ".yml";
}

std::optional<Problem> syntax_error_in(const Path& file, const std::string& text) {
  const std::string ending = ascii_lower(file.extension().native());
  if (ending.starts_with(".y")) return yaml_error(text);
  const Result<Json> parsed = ending == ".json" ? parse_json(strict_json(file, text)) : parse_toml(text);
  if (parsed) return std::nullopt;
  const std::string& why = parsed.error().message;
  const std::size_t line = why.contains("line ") ? std::strtoul(why.c_str() + why.find("line ") + 5, nullptr, 10) : 1;
  return Problem{std::max<std::size_t>(line, 1),
                 fmt::format("It is not valid {}: {}", ending == ".json" ? "JSON" : "TOML", excerpt(why, 300))};
}

}  // namespace adze::code

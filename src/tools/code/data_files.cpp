#include "tools/code/data_files.hpp"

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
  void OnNull(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnAlias(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnScalar(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Text /*value*/) override {}
  void OnSequenceStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {}
  void OnMapEnd() override {}
};

std::optional<Problem> yaml_error(const std::string& text) {
  std::istringstream stream(text);
  YamlEvents events;
  try {
    // On a stray comma, the parser gives empty documents without end.
    YAML::Parser parser(stream);
    for (std::size_t left = text.size(); left > 0 && parser.HandleNextDocument(events);) --left;
    return std::nullopt;
  } catch (const YAML::Exception& error) {
    return Problem{static_cast<std::size_t>(std::max(error.mark.line, 0) + 1), "It is not valid YAML: " + error.msg};
  }
}

}  // namespace

bool is_data_file(const Path& file) {
  const std::string ending = ascii_lower(file.extension().native());
  return ending == ".json" || ending == ".toml" || ending == ".yaml" || ending == ".yml";
}

std::optional<Problem> syntax_error_in(const Path& file, const std::string& text) {
  const std::string ending = ascii_lower(file.extension().native());
  if (ending.starts_with(".y")) return yaml_error(text);
  const Result<Json> parsed = ending == ".json" ? parse_json(text) : parse_toml(text);
  if (parsed) return std::nullopt;
  const std::string& why = parsed.error().message;
  const std::size_t line = why.contains("line ") ? std::strtoul(why.c_str() + why.find("line ") + 5, nullptr, 10) : 1;
  return Problem{std::max<std::size_t>(line, 1),
                 fmt::format("It is not valid {}: {}", ending == ".json" ? "JSON" : "TOML", excerpt(why, 300))};
}

}  // namespace adze::code

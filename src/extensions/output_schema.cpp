#include "extensions/output_schema.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

// Models like to put JSON in a code block.
std::string_view without_fence(std::string_view answer) {
  answer = trim(answer);
  const std::size_t start = answer.find('\n');
  if (!answer.starts_with("```") || !answer.ends_with("\n```")) return answer;
  return answer.substr(start, answer.size() - 3 - start);
}

std::string without_spaces(std::string_view json) {
  std::string line;
  bool quoted = false;
  bool escaped = false;
  for (const char c : without_mark(json)) {
    if (c == '"' && !escaped) quoted = !quoted;
    escaped = c == '\\' && !escaped;
    if (quoted || !std::string_view(" \t\r\n").contains(c)) line += c;
  }
  return line;
}

}  // namespace

Result<> OutputSchema::before_turn(AgentContext& agent, const Message* /*prompt*/, const Cancel& /*cancel*/) {
  if (!agent.profile.leads()) return {};
  agent.inbox->post({.role = Role::notice,
                     .text = prompt_text("extensions/prompts/output_schema.md", {{"schema", text_}}),
                     .topic = "output-schema"},
                    Inbox::Urgency::quiet);
  return {};
}

Result<Objection> OutputSchema::before_stop(AgentContext& agent, const std::string& answer, const Cancel& /*cancel*/) {
  if (!agent.profile.leads()) return std::nullopt;
  const std::string_view json = without_fence(answer);
  const auto value = parse_json(json);
  const auto fault = value ? schema_.fault_in(*value) : "it is not JSON: " + value.error().message;
  if (!fault) {
    output_ = without_spaces(json);
    return std::nullopt;
  }
  if (++failures_ > 2) return fail(Code::failed, "After three tries the answer does not fit the schema: {}.", *fault);
  return fmt::format("Your reply does not fit the schema: {}. Reply again, with the JSON alone.", *fault);
}

}  // namespace adze

#include "providers/constrained_call.hpp"

#include <ranges>
#include "base/bytes.hpp"

namespace adze {
namespace {

// The tool of the latest call, if the very same call has failed before. A small model copies such a call for ever, and
// finds another way only when that one is closed.
std::string_view tool_of_a_rut(const Messages& messages) {
  const ToolCall* latest = nullptr;
  bool failed = false;
  for (const auto& message : messages | std::views::reverse | std::views::take(40)) {
    if (message->role == Role::tool) failed = message->is_error;
    if (message->calls.size() != 1) continue;
    const ToolCall& call = message->calls.front();
    if (latest == nullptr && !failed) return "";
    if (latest == nullptr)
      latest = &call;
    else if (failed && call.name == latest->name && call.arguments == latest->arguments)
      return latest->name;
  }
  return "";
}

}  // namespace

std::string schema_of_one_call(const Request& request) {
  JsonList calls;
  const std::string_view rut = tool_of_a_rut(request.messages);
  const auto add = [&](const ToolSpec& tool) {
    if (tool.name == rut || (request.must_call && std::ranges::count(request.must_call->except, tool.name) > 0)) return;
    // The name comes first, so that the model has chosen a tool when it writes the arguments.
    const std::string properties = dump_with({{"name", {{"const", tool.name}}}}, "arguments", tool.parameters);
    calls.add_text(dump_with({{"type", "object"}, {"required", {"name", "arguments"}}, {"additionalProperties", false}},
                             "properties", properties));
  };
  std::ranges::for_each(request.prefix->tools, add);
  for (const LateTool& tool : late_tools(request)) add(*tool.spec);
  return dump_with(Json::object(), "anyOf", calls.take());
}

void take_text_as_call(Reply& reply) {
  Message& message = reply.message;
  const Json call = parse_json(message.text).value_or(Json());
  if (!message.calls.empty() || text_at(call, "name").empty() || !at(call, "arguments").is_object()) return;
  // The model will read its call again as an example, so the arguments keep their order where they can be cut out.
  const std::size_t start = message.text.find('{', message.text.find('{') + 1);
  std::string arguments = message.text.substr(start, message.text.rfind('}') - start);
  if (parse_json(arguments) != at(call, "arguments")) arguments = dump(at(call, "arguments"));
  message.calls.push_back({"call_" + random_hex(12), text_at(call, "name"), std::move(arguments)});
  message.text.clear();
}

}  // namespace adze

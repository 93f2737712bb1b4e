// Ollama's own chat protocol. Unlike its Chat Completions, it lets the window be set and cutting be forbidden.
// A reply's `replay` is true while its thinking may go back.
#include "providers/constrained_call.hpp"

namespace adze {
namespace {

std::string ollama_message(const Message& message, const std::map<std::string_view, std::string>& names) {
  const char* role = message.role == Role::assistant ? "assistant" : message.role == Role::tool ? "tool" : "user";
  Json item = {{"role", role}, {"content", message.text}};
  for (const Image& image : message.images) item["images"].push_back(image.base64);
  if (!message.replay.is_null()) item["thinking"] = message.reasoning;
  if (const auto name = names.find(message.call_id); name != names.end()) {
    item.update({{"tool_call_id", message.call_id}, {"tool_name", name->second}});
  }
  JsonList calls;
  for (const ToolCall& call : message.calls) {
    calls.add_text(dump_with({{"id", call.id}}, "function",
                             dump_with({{"name", name_of_call(call)}}, "arguments", arguments_of(call))));
  }
  return calls.empty() ? dump(item) : dump_with(item, "tool_calls", calls.take());
}

std::string encode_ollama(const Endpoint& endpoint, const Request& request) {
  Json head = {{"model", endpoint.model}, {"stream", true}, {"truncate", false}, {"shift", false}};
  // Always the same, since a change makes Ollama load the model again.
  head["options"]["num_ctx"] = endpoint.window > 0 ? endpoint.window : ollama_default_window;
  if (endpoint.max_output > 0) head["options"]["num_predict"] = endpoint.max_output;
  if (const std::string& effort = endpoint.effort; !effort.empty()) {
    const char* level = effort == "minimal" || effort == "low" ? "low" : effort == "medium" ? "medium" : "high";
    // Only gpt-oss has levels; for the others thinking is on or off.
    head["think"] = endpoint.model.contains("gpt-oss") && effort != "none" ? Json(level) : Json(effort != "none");
  }

  JsonList messages;
  if (!request.prefix->system.empty()) messages.add({{"role", "system"}, {"content", request.prefix->system}});
  std::map<std::string_view, std::string> names;
  for (const auto& message : request.messages) {
    for (const ToolCall& call : message->calls) names[call.id] = name_of_call(call);
    messages.add_text(ollama_message(*message, names));
  }
  std::string body = dump(head);
  if (JsonList tools = function_tools(request); !tools.empty()) splice_member(body, "tools", tools.take());
  if (is_constrained(endpoint, request)) splice_member(body, "format", schema_of_one_call(request));
  splice_member(body, "messages", messages.take());
  return body;
}

class OllamaBuilder final : public ReplyBuilder {
 public:
  using ReplyBuilder::ReplyBuilder;

  ModelResult<> take(const Json& event) override {
    const Json& message = at(event, "message");
    add_reasoning(text_at(message, "thinking"));
    add_text(text_at(message, "content"));
    for (const Json& call : list_at(message, "tool_calls")) {
      const Json& function = at(call, "function");
      const Json& arguments = at(function, "arguments");
      std::string text = arguments.is_string() || arguments.is_null() ? text_of(arguments) : dump(arguments);
      advance(256);
      reply_.message.calls.push_back(
          {kept(text_at(call, "id")), kept(text_at(function, "name")), kept(std::move(text))});
    }
    if (!flag_at(event, "done")) return {};
    complete_ = true;
    TRY(take_stop(text_at(event, "done_reason")));
    reply_.usage = {.input_tokens = integer_at(event, "prompt_eval_count"),
                    .output_tokens = integer_at(event, "eval_count")};
    if (!reply_.message.reasoning.empty()) reply_.message.replay = true;
    return {};
  }

  ModelResult<> take_whole(const Json& reply) override { return take(reply); }
};

}  // namespace

Protocol ollama_protocol() {
  return {"/api/chat", false, encode_ollama, [](const OnDelta& on_delta) -> std::unique_ptr<ReplyBuilder> {
            return std::make_unique<OllamaBuilder>(on_delta);
          }};
}

}  // namespace adze

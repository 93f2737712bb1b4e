#include "core/entry.hpp"

#include <algorithm>
#include <array>

#include "base/bytes.hpp"

namespace adze {
namespace {

constexpr auto role_names = std::to_array<std::string_view>({"user", "notice", "assistant", "tool"});

Json specs_to_entry(const std::vector<ToolSpec>& tools) {
  Json list = Json::array();
  for (const ToolSpec& tool : tools) {
    list.push_back({{"name", tool.name}, {"description", tool.description}, {"parameters", tool.parameters}});
  }
  return list;
}

std::vector<ToolSpec> specs_from(const Json& list) {
  std::vector<ToolSpec> tools;
  for (const Json& tool : list_of(list)) {
    const std::string& parameters = text_at(tool, "parameters");
    if (text_at(tool, "name").empty() || !parse_json(parameters).value_or(Json()).is_object()) continue;
    tools.push_back({text_at(tool, "name"), text_at(tool, "description"), parameters});
  }
  return tools;
}

Json image_to_entry(const Image& image, SessionLog& log) {
  Json entry = {{"mime_type", image.mime_type}};
  const std::string bytes = from_base64(image.base64).value_or("");
  const std::string name = "image-" + content_hash(bytes);
  if (log.put_blob(name, bytes)) entry["blob"] = name;
  return entry;
}

// `text` is valid UTF-8.
void append_quoted(std::string& json, std::string_view text) {
  const auto is_special = [](unsigned char byte) { return byte < 0x20 || byte == '"' || byte == '\\'; };
  json += '"';
  for (const char* at = text.begin(); at != text.end(); ++at) {
    const char* const plain = at;
    at = std::find_if(at, text.end(), is_special);
    json.append(plain, at);
    if (at == text.end()) break;
    const std::size_t place = std::string_view("\"\\\b\f\n\r\t").find(*at);
    json +=
        place != std::string_view::npos ? std::string{'\\', "\"\\bfnrt"[place]} : fmt::format("\\u{:04x}", int{*at});
  }
  json += '"';
}

}  // namespace

std::optional<std::string> plain_result_entry(const Message& result) {
  // All members are named, so that a new one cannot be left out of the log unnoticed.
  const auto& [role, text, images, topic, calls, reasoning, replay, call_id, is_error, loaded_tools] = result;
  const bool plain =
      images.empty() && topic.empty() && calls.empty() && reasoning.empty() && replay.is_null() && loaded_tools.empty();
  if (role != Role::tool || !plain) return std::nullopt;
  std::string json;
  json.reserve(text.size() + 128);
  append_quoted(json += R"({"call_id":)", call_id);
  append_quoted(json += is_error ? R"(,"is_error":true,"text":)" : R"(,"text":)", text);
  json += R"(,"type":"tool"})";
  return json;
}

Json to_entry(const Message& message, SessionLog& log) {
  Json entry(Json::value_t::object);
  entry["type"] = role_names[std::to_underlying(message.role)];
  entry["text"] = message.text;
  for (const Image& image : message.images) entry["images"].push_back(image_to_entry(image, log));
  for (const ToolCall& call : message.calls) {
    entry["calls"].push_back({{"call_id", call.id}, {"name", call.name}, {"arguments", call.arguments}});
    if (!call.server_id.empty()) entry["calls"].back()["server_id"] = call.server_id;
    if (call.malformed) entry["calls"].back()["malformed"] = true;
  }
  if (!message.topic.empty()) entry["topic"] = message.topic;
  if (!message.reasoning.empty()) entry["reasoning"] = message.reasoning;
  if (!message.replay.is_null()) entry["replay"] = message.replay;
  if (message.role == Role::tool) entry["call_id"] = message.call_id;
  if (message.is_error) entry["is_error"] = true;
  if (!message.loaded_tools.empty()) entry["loaded_tools"] = specs_to_entry(message.loaded_tools);
  return entry;
}

Json to_entry(const Prefix& prefix) {
  return {{"type", "prefix"}, {"system", prefix.system}, {"tools", specs_to_entry(prefix.tools)}};
}

std::optional<Message> message_from(const Json& entry, SessionLog& log) {
  const auto* role = std::ranges::find(role_names, text_at(entry, "type"));
  if (role == role_names.end()) return std::nullopt;
  Message message{.role = static_cast<Role>(role - role_names.begin()),
                  .text = text_at(entry, "text"),
                  .topic = text_at(entry, "topic"),
                  .reasoning = text_at(entry, "reasoning"),
                  .replay = at(entry, "replay"),
                  .call_id = text_at(entry, "call_id"),
                  .is_error = flag_at(entry, "is_error"),
                  .loaded_tools = specs_from(at(entry, "loaded_tools"))};
  for (const Json& image : list_at(entry, "images")) {
    const auto bytes = log.get_blob(text_at(image, "blob"));
    if (bytes && "image-" + content_hash(*bytes) == text_at(image, "blob")) {
      message.images.push_back({text_at(image, "mime_type"), to_base64(*bytes)});
    } else {
      message.text += "\n[An image was here, and is no longer stored.]";
    }
  }
  for (const Json& call : message.role == Role::assistant ? list_at(entry, "calls") : list_of({})) {
    const std::string& arguments = text_at(call, "arguments");
    message.calls.push_back({text_at(call, "call_id"), text_at(call, "name"), arguments,
                             flag_at(call, "malformed") || !parse_json(arguments).value_or(Json()).is_object(),
                             text_at(call, "server_id")});
  }
  return message;
}

Prefix prefix_from(const Json& entry) { return {text_at(entry, "system"), specs_from(at(entry, "tools"))}; }

Usage usage_from(const Json& entry) {
  const Json& usage = at(entry, "usage");
  return {.input_tokens = integer_at(usage, "input_tokens"),
          .output_tokens = integer_at(usage, "output_tokens"),
          .cached_tokens = integer_at(usage, "cached_tokens"),
          .cost_usd = number_at(usage, "cost_usd")};
}

}  // namespace adze

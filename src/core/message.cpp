#include "core/message.hpp"

#include "base/text.hpp"

namespace adze {

Usage& Usage::operator+=(const Usage& other) {
  input_tokens += other.input_tokens;
  output_tokens += other.output_tokens;
  cached_tokens += other.cached_tokens;
  cache_write_tokens += other.cache_write_tokens;
  if (other.cost_usd) cost_usd = cost_usd.value_or(0) + *other.cost_usd;
  return *this;
}

Messages without_replays(Messages messages) {
  for (auto& message : messages) {
    if (message->replay.is_null()) continue;
    Message plain = *message;
    plain.replay = nullptr;
    message = std::make_shared<const Message>(std::move(plain));
  }
  return messages;
}

std::string trouble_with(const ToolResult& result) {
  if (result.error) return replace_all(name_of(*result.error), "_", " ");
  if (flag_at(result.data, "timed_out")) return "timed out";
  const std::int64_t code = integer_at(result.data, "exit_code");
  return code == 0 ? "" : fmt::format("exit {}", code);
}

Json to_json(const ToolResult& result) {
  Json json = {{"ok", result.ok()}, {"text", result.text}};
  json["data"] = result.data.is_null() ? Json::object() : result.data;
  if (result.error) json["error"] = name_of(*result.error);
  for (const Image& image : result.images) {
    json["images"].push_back({{"mimeType", image.mime_type}, {"data", image.base64}});
  }
  return json;
}

Json to_json(const Usage& usage) {
  Json json = {{"input_tokens", usage.input_tokens},
               {"output_tokens", usage.output_tokens},
               {"cached_tokens", usage.cached_tokens}};
  if (usage.cost_usd) json["cost_usd"] = *usage.cost_usd;
  return json;
}

}  // namespace adze

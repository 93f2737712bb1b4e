#include "providers/protocol.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace adze {

ModelResult<Reply> ReplyBuilder::finish() {
  if (!complete_)
    return std::unexpected(ModelError{ModelError::Kind::retryable, "The stream ended before the reply did."});
  settle();
  think_tags_.finish(keep_);
  if (stop_ == Stop::for_calls && reply_.message.calls.empty()) {
    return std::unexpected(
        ModelError{ModelError::Kind::retryable, "The reply ended for a tool call, but the server sent none."});
  }
  reply_.usage = usage();
  return std::move(reply_);
}

// A count below zero would undo what --max-cost has counted.
Usage ReplyBuilder::usage() const {
  Usage usage = reply_.usage;
  for (auto* count : {&usage.input_tokens, &usage.output_tokens, &usage.cached_tokens, &usage.cache_write_tokens}) {
    *count = std::max<std::int64_t>(*count, 0);
  }
  if (usage.cost_usd && *usage.cost_usd < 0) usage.cost_usd.reset();
  return usage;
}

void ReplyBuilder::keep(Delta kind, std::string_view text) {
  if (text.empty()) return;
  (kind == Delta::text ? reply_.message.text : reply_.message.reasoning) += text;
  on_delta_(kind, text);
}

void ReplyBuilder::add_text(std::string_view text) {
  if (text.empty()) return;
  had_text_ = true;
  advance(text.size());
  think_tags_.feed(text, keep_);
}

void ReplyBuilder::add_reasoning(std::string_view text) {
  advance(text.size());
  keep(Delta::reasoning, text);
}

ModelResult<> ReplyBuilder::take_stop(std::string_view reason) {
  if (reason.empty()) return {};
  // Some servers follow the true reason with a plain `stop`.
  stop_ = std::max(stop_, TRY(stop_named(reason)));
  reply_.cut_off = stop_ == Stop::cut_off;
  return {};
}

std::size_t ReplyBuilder::bytes_of(const Json& value) {
  constexpr std::size_t overhead = 64;
  std::size_t bytes = overhead + text_of(value).size();
  for (const Json& item : list_of(value)) bytes += bytes_of(item);
  for (const auto& [key, member] : members_of(value)) bytes += overhead + key.size() + bytes_of(member);
  return bytes;
}

Protocol protocol_of(Wire wire) {
  switch (wire) {
    case Wire::responses: return responses_protocol();
    case Wire::messages: return messages_protocol();
    case Wire::ollama: return ollama_protocol();
    case Wire::chat: break;
  }
  return chat_protocol();
}

std::string dump_with(const Json& object, std::string_view key, std::string_view json_text) {
  std::string text = dump(object);
  splice_member(text, key, json_text);
  return text;
}

std::string_view arguments_of(const ToolCall& call) {
  // The parser that passed them overlooks a byte-order mark.
  return call.malformed ? "{}" : without_mark(call.arguments);
}

std::string name_of_call(const ToolCall& call) {
  std::string name(call.name.empty() ? "unnamed" : head_of(call.name, 64));
  std::ranges::replace_if(name, [](unsigned char c) { return c != '-' && (c > 127 || std::isalnum(c) == 0); }, '_');
  return name;
}

std::string data_url(const Image& image) { return fmt::format("data:{};base64,{}", image.mime_type, image.base64); }

std::vector<LateTool> late_tools(const Request& request) {
  std::set<std::string_view> known;
  for (const ToolSpec& tool : request.prefix->tools) known.insert(tool.name);
  std::vector<LateTool> late;
  for (const auto& message : request.messages) {
    for (const ToolSpec& tool : message->loaded_tools) {
      if (known.insert(tool.name).second) late.push_back({&tool, message.get()});
    }
  }
  return late;
}

JsonList function_tools(const Request& request) {
  JsonList tools;
  const auto add = [&](const ToolSpec& tool) {
    const std::string function =
        dump_with({{"name", tool.name}, {"description", tool.description}}, "parameters", tool.parameters);
    tools.add_text(dump_with({{"type", "function"}}, "function", function));
  };
  std::ranges::for_each(request.prefix->tools, add);
  for (const LateTool& tool : late_tools(request)) add(*tool.spec);
  return tools;
}

}  // namespace adze

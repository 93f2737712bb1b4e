// Anthropic's Messages. A reply's `replay` is its blocks in order, in which a `tool_use` stands for its next call.
#include "base/text.hpp"
#include "providers/protocol.hpp"

namespace adze {
namespace {

// Up to version 4.5, thinking has a budget instead of an effort.
bool thinks_on_a_budget(std::string_view model) {
  return std::ranges::any_of(std::array{"claude-3", "-4-0", "-4-1", "-4-5", "-4-2025"},
                             [&](const char* version) { return model.contains(version); });
}

void set_thinking(Json& head, const Endpoint& endpoint, std::int64_t max_tokens) {
  const std::string effort = endpoint.effort == "minimal" ? "low" : endpoint.effort;
  if (!endpoint.sends("thinking")) return;
  if (thinks_on_a_budget(endpoint.model) || endpoint.has(Quirk::thinking_budget)) {
    const std::int64_t budget = max_tokens / (effort == "low" ? 16 : effort == "medium" ? 4 : 2);
    if (!effort.empty() && effort != "none" && budget >= 1024)
      head["thinking"] = {{"type", "enabled"}, {"budget_tokens", budget}};
    return;
  }
  // The newest models cannot stop thinking, so `none` asks for the least. Unless a summary is asked for, they hide even
  // their words between calls.
  head["thinking"]["type"] = "adaptive";
  if (endpoint.sends("thinking.display")) head["thinking"]["display"] = "summarized";
  if (!effort.empty()) head["output_config"]["effort"] = effort == "none" ? "low" : effort;
}

std::string messages_tool(const Endpoint& endpoint, const ToolSpec& tool, bool late) {
  // Without eager streaming, a long file in a call's arguments would look like a stall.
  Json head = {{"name", tool.name}, {"description", tool.description}};
  if (endpoint.sends("eager_input_streaming")) head["eager_input_streaming"] = true;
  if (late && !endpoint.has(Quirk::tools_up_front)) head["defer_loading"] = true;
  return dump_with(head, "input_schema", tool.parameters);
}

Json messages_content(const Message& message) {
  Json blocks = Json::array();
  if (!trim(message.text).empty()) blocks.push_back({{"type", "text"}, {"text", message.text}});
  for (const Image& image : message.images) {
    blocks.push_back(
        {{"type", "image"}, {"source", {{"type", "base64"}, {"media_type", image.mime_type}, {"data", image.base64}}}});
  }
  return blocks;
}

bool is_tool_use(const Json& block) { return text_at(block, "type") == "tool_use"; }

std::string messages_reply(const Message& message) {
  Json::array_t blocks = list_of(message.replay);
  if (blocks.empty() || std::ranges::count_if(blocks, is_tool_use) != std::ssize(message.calls)) {
    blocks = list_of(messages_content(message));
    blocks.insert(blocks.end(), message.calls.size(), {{"type", "tool_use"}});
  }
  JsonList content;
  auto call = message.calls.begin();
  for (const Json& block : blocks) {
    if (!is_tool_use(block)) {
      content.add(block);
      continue;
    }
    content.add_text(dump_with({{"type", "tool_use"}, {"id", call->id}, {"name", name_of_call(*call)}}, "input",
                               arguments_of(*call)));
    ++call;
  }
  return dump_with({{"role", "assistant"}}, "content", content.take());
}

// All results of a round make one message. A result that loads tools holds their references alone, and its words
// follow.
Json messages_round(std::span<const std::shared_ptr<const Message>> results, const std::vector<LateTool>& late) {
  Json content = Json::array();
  Json::array_t afterwards;
  for (const auto& result : results) {
    Json block = {{"type", "tool_result"}, {"tool_use_id", result->call_id}};
    for (const LateTool& tool : late) {
      if (tool.by == result.get())
        block["content"].push_back({{"type", "tool_reference"}, {"tool_name", tool.spec->name}});
    }
    if (block.contains("content")) {
      std::ranges::copy(list_of(messages_content(*result)), std::back_inserter(afterwards));
    } else {
      block["content"] = messages_content(*result);
      if (result->is_error) block["is_error"] = true;
    }
    content.push_back(std::move(block));
  }
  for (Json& block : afterwards) content.push_back(std::move(block));
  return {{"role", "user"}, {"content", std::move(content)}};
}

std::string encode_messages(const Endpoint& endpoint, const Request& request) {
  const std::int64_t most = endpoint.facts.max_output();
  const std::int64_t usual = most > 0 ? std::min<std::int64_t>(most, 64'000) : 32'000;
  const std::int64_t max_tokens = endpoint.max_output > 0 ? endpoint.max_output : usual;
  const Json cached = {{"type", "ephemeral"}};
  Json head = {{"stream", !endpoint.has(Quirk::no_stream)}, {"max_tokens", max_tokens}};
  if (endpoint.has(Quirk::model_in_path)) {
    head["anthropic_version"] = "vertex-2023-10-16";
  } else {
    head["model"] = endpoint.model;
  }
  // The mark at the top stands for the last block, so no message changes from one request to the next. Writing to the
  // cache costs extra, which a request that nothing follows would not win back.
  const bool marks_end =
      endpoint.sends("cache_control") && (request.purpose == Purpose::turn || request.purpose == Purpose::worker);
  const bool marks_block = marks_end && endpoint.has(Quirk::cache_mark_on_block);
  if (marks_end && !marks_block) head["cache_control"] = cached;
  if (!request.prefix->system.empty()) {
    head["system"].push_back({{"type", "text"}, {"text", request.prefix->system}});
    if (endpoint.sends("cache_control")) head["system"][0]["cache_control"] = cached;
  }
  set_thinking(head, endpoint, max_tokens);

  std::vector<LateTool> late = late_tools(request);
  JsonList tools;
  for (const ToolSpec& tool : request.prefix->tools) tools.add_text(messages_tool(endpoint, tool, false));
  for (const LateTool& tool : late) tools.add_text(messages_tool(endpoint, *tool.spec, true));
  if (endpoint.has(Quirk::tools_up_front)) late.clear();

  JsonList messages;
  for (auto next = request.messages.begin(); next != request.messages.end();) {
    const auto first = next++;
    if ((*first)->role == Role::assistant) {
      messages.add_text(messages_reply(**first));
      continue;
    }
    if (endpoint.has(Quirk::alternating_roles) && first != request.messages.begin() &&
        first[-1]->role != Role::assistant)
      messages.add({{"role", "assistant"}, {"content", messages_content({.text = std::string(bridging_words)})}});
    const bool is_round = (*first)->role == Role::tool;
    while (is_round && next != request.messages.end() && (*next)->role == Role::tool) ++next;
    Json item =
        is_round ? messages_round({first, next}, late) : Json{{"role", "user"}, {"content", messages_content(**first)}};
    if (marks_block && next == request.messages.end()) item["content"].back()["cache_control"] = cached;
    messages.add(item);
  }

  std::string body = dump(head);
  if (!tools.empty()) splice_member(body, "tools", tools.take());
  splice_member(body, "messages", messages.take());
  return body;
}

class MessagesBuilder final : public ReplyBuilder {
 public:
  using ReplyBuilder::ReplyBuilder;

  ModelResult<> take(const Json& event) override {
    const std::string& type = text_at(event, "type");
    if (type == "message_start") {
      const Json& message = at(event, "message");
      take_usage(at(message, "usage"));
      served_model_ = head_of(text_at(message, "model"), 200);
      // A reply may come whole in its first event.
      for (const Json& block : list_at(message, "content")) start_block(std::ssize(blocks_), block);
    } else if (type == "content_block_start") {
      start_block(integer_at(event, "index"), at(event, "content_block"));
    } else if (type == "content_block_delta") {
      const auto block = blocks_.find(integer_at(event, "index"));
      if (block != blocks_.end()) take_delta(block->second, at(event, "delta"));
    } else if (type == "message_delta") {
      take_usage(at(event, "usage"));
      return take_end(at(event, "delta"));
    } else if (type == "message_stop") {
      complete_ = true;
    }
    return {};
  }

  ModelResult<> take_whole(const Json& reply) override {
    complete_ = at(reply, "content").is_array();
    TRY(take({{"type", "message_start"}, {"message", reply}}));
    return take_end(reply);
  }

 private:
  struct Block {
    Json start;
    std::string content;  // its text, thinking or arguments
    std::string signature;
  };

  void start_block(std::int64_t index, const Json& start) {
    advance(256 + bytes_of(start));
    take_delta(blocks_[index] = {.start = start}, start);
  }

  ModelResult<> take_end(const Json& end) {
    auto taken = take_stop(text_at(end, "stop_reason"));
    const std::string& explanation = text_at(at(end, "stop_details"), "explanation");
    if (!taken && !explanation.empty()) taken.error().message += " " + excerpt(explanation, 1000);
    return taken;
  }

  void take_delta(Block& block, const Json& delta) {
    add_text(text_at(delta, "text"));
    add_reasoning(text_at(delta, "thinking"));
    advance(text_at(delta, "partial_json").size() + text_at(delta, "signature").size());
    for (const char* key : {"text", "thinking", "partial_json"}) block.content += text_at(delta, key);
    block.signature += text_at(delta, "signature");
  }

  // Counts are cumulative, and `input_tokens` leaves out the cached ones.
  void take_usage(const Json& counts) {
    Usage& usage = reply_.usage;
    fresh_tokens_ = integer_at(counts, "input_tokens", fresh_tokens_);
    usage.cached_tokens = integer_at(counts, "cache_read_input_tokens", usage.cached_tokens);
    usage.cache_write_tokens = integer_at(counts, "cache_creation_input_tokens", usage.cache_write_tokens);
    usage.output_tokens = integer_at(counts, "output_tokens", usage.output_tokens);
    usage.input_tokens = fresh_tokens_ + usage.cached_tokens + usage.cache_write_tokens;
  }

  void settle() override {
    Json replay;
    bool thought = false;
    for (const auto& [index, block] : blocks_) {
      const std::string& type = text_at(block.start, "type");
      if (type == "tool_use") {
        const Json& whole = at(block.start, "input");
        reply_.message.calls.push_back({text_at(block.start, "id"), text_at(block.start, "name"),
                                        block.content.empty() && !whole.empty() ? dump(whole) : block.content});
        replay.push_back({{"type", type}});
      } else if (type == "text" && !trim(block.content).empty()) {
        replay.push_back({{"type", type}, {"text", block.content}});
      } else if (type == "thinking" && !block.signature.empty()) {
        replay.push_back({{"type", type}, {"thinking", block.content}, {"signature", block.signature}});
        thought = true;
      } else if (type == "redacted_thinking") {
        replay.push_back(block.start);
        thought = true;
      }
    }
    if (thought) reply_.message.replay = std::move(replay);
  }

  std::map<std::int64_t, Block> blocks_;
  std::int64_t fresh_tokens_ = 0;
};

}  // namespace

Protocol messages_protocol() {
  return {"/messages", true,

          encode_messages, [](const OnDelta& on_delta) -> std::unique_ptr<ReplyBuilder> {
            return std::make_unique<MessagesBuilder>(on_delta);
          }};
}

}  // namespace adze

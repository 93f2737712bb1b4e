// OpenAI's Responses, without state on the server. A reply's `replay` is its output items, as they came.
#include "providers/errors.hpp"
#include "providers/protocol.hpp"

namespace adze {
namespace {

// These refuse `reasoning`, and predate tools that are added on the way.
bool is_early_gpt(std::string_view model) { return model.starts_with("gpt-3") || model.starts_with("gpt-4"); }

std::string responses_tool(const ToolSpec& tool) {
  // Without `strict: false`, optional arguments may be made mandatory.
  return dump_with({{"type", "function"}, {"name", tool.name}, {"description", tool.description}, {"strict", false}},
                   "parameters", tool.parameters);
}

Json responses_content(const Message& message) {
  if (message.images.empty()) return message.text;
  Json parts = Json::array();
  if (!message.text.empty()) parts.push_back({{"type", "input_text"}, {"text", message.text}});
  for (const Image& image : message.images) {
    parts.push_back({{"type", "input_image"}, {"image_url", data_url(image)}, {"detail", "auto"}});
  }
  return parts;
}

bool is_function_call(const Json& item) { return text_at(item, "type") == "function_call"; }

void add_responses_reply(JsonList& input, const Message& message) {
  Json::array_t items = list_of(message.replay);
  if (items.empty() || std::ranges::count_if(items, is_function_call) != std::ssize(message.calls)) {
    // Without their reasoning, items must go without their ids too.
    items.assign(message.calls.size(), {{"type", "function_call"}});
    if (!message.text.empty()) items.insert(items.begin(), Json{{"role", "assistant"}, {"content", message.text}});
  }
  auto call = message.calls.begin();
  for (Json& item : items) {
    if (is_function_call(item)) {
      item.update({{"call_id", call->id}, {"name", name_of_call(*call)}, {"arguments", arguments_of(*call)}});
      ++call;
    }
    input.add(item);
  }
}

std::string encode_responses(const Endpoint& endpoint, const Request& request) {
  const bool early = is_early_gpt(endpoint.model);
  const bool up_front = early || endpoint.has(Quirk::tools_up_front);
  Json head = {{"model", endpoint.model},
               {"stream", !endpoint.has(Quirk::no_stream)},
               {"store", false},
               {"instructions", request.prefix->system}};
  if (!request.session_id.empty() && endpoint.sends("prompt_cache_key")) head["prompt_cache_key"] = request.session_id;
  if (endpoint.max_output > 0) head["max_output_tokens"] = endpoint.max_output;
  if (!early && endpoint.sends("include")) head["include"] = Json::array({"reasoning.encrypted_content"});
  if (!early && endpoint.sends("reasoning")) {
    if (endpoint.sends("reasoning.summary")) head["reasoning"]["summary"] = "auto";
    if (!endpoint.effort.empty()) head["reasoning"]["effort"] = endpoint.effort;
  }

  JsonList tools;
  for (const ToolSpec& tool : request.prefix->tools) tools.add_text(responses_tool(tool));
  const std::vector<LateTool> late = late_tools(request);
  auto next_late = late.begin();
  JsonList added;
  JsonList input;
  for (std::size_t i = 0; i < request.messages.size(); ++i) {
    const Message& message = *request.messages[i];
    if (message.role == Role::assistant) {
      add_responses_reply(input, message);
    } else if (message.role == Role::tool) {
      input.add(
          {{"type", "function_call_output"}, {"call_id", message.call_id}, {"output", responses_content(message)}});
    } else {
      input.add({{"role", "user"}, {"content", responses_content(message)}});
    }
    for (; next_late != late.end() && next_late->by == &message; ++next_late) {
      (up_front ? tools : added).add_text(responses_tool(*next_late->spec));
    }
    if (!added.empty() && (i + 1 == request.messages.size() || request.messages[i + 1]->role != Role::tool)) {
      input.add_text(
          dump_with({{"type", "additional_tools"}, {"role", "developer"}}, "tools", std::exchange(added, {}).take()));
    }
  }

  std::string body = dump(head);
  if (!tools.empty()) splice_member(body, "tools", tools.take());
  splice_member(body, "input", input.take());
  return body;
}

class ResponsesBuilder final : public ReplyBuilder {
 public:
  using ReplyBuilder::ReplyBuilder;

  ModelResult<> take(const Json& event) override {
    const std::string& type = text_at(event, "type");
    const std::string& delta = text_at(event, "delta");
    const Json& response = at(event, "response");
    if (at(response, "usage").is_object()) take_usage(at(response, "usage"));
    if (served_model_.empty()) served_model_ = head_of(text_at(response, "model"), 200);
    if (type == "response.output_text.delta" || type == "response.refusal.delta") {
      add_text(delta);
    } else if (type == "response.reasoning_summary_text.delta" || type == "response.reasoning_text.delta") {
      add_reasoning(delta);
    } else if (type == "response.reasoning_summary_part.added" && !reply_.message.reasoning.empty()) {
      add_reasoning("\n\n");
    } else if (type == "response.function_call_arguments.delta") {
      if (!delta.empty()) item_at(place_of(event)).arguments += kept(delta);
    } else if (type == "response.output_item.added" || type == "response.output_item.done") {
      take_item(place_of(event), at(event, "item"), type.ends_with("done"));
    } else if (type == "response.completed" || type == "response.incomplete") {
      const std::string& reason = text_at(at(response, "incomplete_details"), "reason");
      const std::string& status = text_at(response, "status");
      if (type.ends_with("incomplete") || status == "incomplete") TRY(take_stop(reason.empty() ? "length" : reason));
      if (status == "failed" || status == "cancelled") TRY(take_stop(status));
      if (items_.empty()) {
        for (const Json& item : list_at(response, "output")) take_item(items_done_, item, true);
      }
      complete_ = true;
    } else if (type == "response.failed" || type == "error") {
      return std::unexpected(error_of_event(type == "error" ? event : at(response, "error")));
    }
    return {};
  }

  ModelResult<> take_whole(const Json& reply) override {
    return at(reply, "output").is_array() ? take({{"type", "response.completed"}, {"response", reply}})
                                          : ModelResult<>();
  }

 private:
  struct Item {
    Json json;
    std::string arguments;
    bool done = false;
  };

  // llama.cpp gives no indexes, and finishes its items in order.
  std::int64_t place_of(const Json& event) const { return integer_at(event, "output_index", items_done_); }

  Item& item_at(std::int64_t place) {
    if (!items_.contains(place)) advance(256);
    return items_[place];
  }

  void take_item(std::int64_t place, const Json& json, bool done) {
    Item& item = item_at(place);
    item.json = json;
    item.done = done;
    items_done_ += done ? 1 : 0;
    // An item repeats what its deltas have brought, and is progress all the same.
    items_bytes_ += bytes_of(json);
    advance(1 + items_bytes_ - std::min(items_bytes_, progress()));
  }

  void take_usage(const Json& usage) {
    const Json& details = at(usage, "input_tokens_details");
    reply_.usage = {.input_tokens = integer_at(usage, "input_tokens"),
                    .output_tokens = integer_at(usage, "output_tokens"),
                    .cached_tokens = integer_at(details, "cached_tokens"),
                    .cache_write_tokens = integer_at(details, "cache_write_tokens"),
                    .cost_usd = number_at(usage, "cost")};
  }

  void settle() override {
    Message& message = reply_.message;
    bool replayable = !reply_.cut_off;
    const bool streamed_text = had_text();
    for (auto& [index, item] : items_) {
      if (is_function_call(item.json)) {
        message.calls.push_back({text_at(item.json, "call_id"), text_at(item.json, "name"),
                                 item.done ? text_at(item.json, "arguments") : item.arguments});
      }
      for (const Json& part : list_at(item.json, "content")) {
        if (!streamed_text && text_at(part, "type") == "output_text") add_text(text_at(part, "text"));
      }
      // The server keeps nothing, so reasoning can go back only with its content, and with the item that follows it.
      const bool reasoning = text_at(item.json, "type") == "reasoning";
      const bool usable =
          !reasoning || (!text_at(item.json, "encrypted_content").empty() && index != items_.rbegin()->first);
      replayable = replayable && item.done && usable && item.json.is_object();
      message.replay.push_back(std::move(item.json));
    }
    if (!replayable) message.replay = nullptr;
  }

  std::map<std::int64_t, Item> items_;
  std::int64_t items_done_ = 0;
  std::size_t items_bytes_ = 0;
};

}  // namespace

Protocol responses_protocol() {
  return {"/responses", true, encode_responses, [](const OnDelta& on_delta) -> std::unique_ptr<ReplyBuilder> {
            return std::make_unique<ResponsesBuilder>(on_delta);
          }};
}

}  // namespace adze

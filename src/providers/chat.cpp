// Chat Completions, with the variations of its many servers.
//
// A reply's `replay` holds `field` (the name under which its reasoning came), `details` (OpenRouter's) and `extras`
// (Gemini's signatures, one for each call).
#include <ranges>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "providers/constrained_call.hpp"
#include "providers/errors.hpp"
#include "providers/protocol.hpp"

namespace adze {
namespace {

Json chat_parts(std::string_view text, const std::vector<Image>& images) {
  Json parts = Json::array();
  if (!text.empty()) parts.push_back({{"type", "text"}, {"text", text}});
  for (const Image& image : images) parts.push_back({{"type", "image_url"}, {"image_url", {{"url", data_url(image)}}}});
  return parts;
}

// The ids of calls as this server wants them.
class CallIds {
 public:
  explicit CallIds(const Endpoint& endpoint) : short_(endpoint.has(Quirk::short_call_ids)) {}

  // Some templates, such as Kimi's, need the id that the model wrote.
  void add(const ToolCall& call) {
    if (!call.server_id.empty() && used_.insert(call.server_id).second) own_[call.id] = call.server_id;
  }

  std::string of(const std::string& id) const {
    if (short_)
      return id.size() == 9 && id.find_first_of("_-") == std::string::npos ? id : content_hash(id).substr(0, 9);
    const auto own = own_.find(id);
    return own == own_.end() ? id : std::string(own->second);
  }

 private:
  bool short_;
  std::set<std::string_view> used_;
  std::map<std::string_view, std::string_view> own_;
};

Json chat_reply(const ProviderRow& provider, const Message& message, bool signatures_hold, CallIds& ids) {
  Json item = {{"role", "assistant"}, {"content", message.text.empty() ? Json() : Json(message.text)}};
  const Json& details = at(message.replay, "details");
  const std::string& field = text_at(message.replay, "field");
  if (details.is_array()) {
    if (signatures_hold) item["reasoning_details"] = details;
  } else if (field == "reasoning" || field == "reasoning_content") {
    item[field] = message.reasoning;
  } else if (field == "thinking") {
    item["content"] = chat_parts(message.text, {});
    item["content"].insert(item["content"].begin(),
                           Json{{"type", "thinking"}, {"thinking", chat_parts(message.reasoning, {})}});
  }
  if (provider.has(Quirk::reasoning_each_turn) && !item.contains("reasoning_content")) item["reasoning_content"] = "";
  for (std::size_t i = 0; i < message.calls.size(); ++i) {
    const ToolCall& call = message.calls[i];
    ids.add(call);
    Json written = {{"id", ids.of(call.id)},
                    {"type", "function"},
                    {"function", {{"name", name_of_call(call)}, {"arguments", arguments_of(call)}}}};
    if (const Json& extra = at(at(message.replay, "extras"), i); signatures_hold && !extra.is_null()) {
      written["extra_content"] = extra;
    } else if (provider.has(Quirk::signed_calls) && i == 0) {
      written["extra_content"]["google"]["thought_signature"] = "skip_thought_signature_validator";
    }
    item["tool_calls"].push_back(std::move(written));
  }
  return item;
}

// Claude caches only what is marked, also behind a gateway or under an alias.
bool needs_cache_marks(const Endpoint& endpoint) {
  const std::string model = ascii_lower(endpoint.model);
  const auto is_named = [&](const char* word) { return model.contains(word); };
  return endpoint.sends("cache_control") && !endpoint.has(Quirk::schema_output) &&
         std::ranges::any_of(std::array{"claude", "anthropic/", "sonnet", "opus", "haiku"}, is_named);
}

std::string chat_messages(const Endpoint& endpoint, const Request& request) {
  const bool marks_cache = needs_cache_marks(endpoint);
  JsonList list;
  bool needs_bridge = false;
  const auto add = [&](Json item, std::string_view text, const std::vector<Image>& images, bool end_of_cache) {
    const std::string& role = text_at(item, "role");
    if (needs_bridge && role == "user") list.add({{"role", "assistant"}, {"content", bridging_words}});
    needs_bridge = endpoint.has(Quirk::alternating_roles) && role != "system";
    item["content"] = marks_cache || !images.empty() ? chat_parts(text, images) : Json(text);
    if (marks_cache && end_of_cache) item["content"].back()["cache_control"] = {{"type", "ephemeral"}};
    list.add(item);
  };
  if (!request.prefix->system.empty()) {
    add({{"role", endpoint.has(Quirk::no_system_role) ? "user" : "system"}}, request.prefix->system, {}, true);
  }

  // A loaded tool joins the list at the request's start, which voids the signatures from before.
  const std::vector<LateTool> late = late_tools(request);
  bool signatures_hold = late.empty();
  CallIds ids(endpoint);
  std::vector<Image> shown;  // results are text only, so their images follow the round
  for (std::size_t i = 0; i < request.messages.size(); ++i) {
    const Message& message = *request.messages[i];
    const bool last = i + 1 == request.messages.size();
    signatures_hold = signatures_hold || late.back().by == &message;
    if (message.role == Role::assistant) {
      list.add(chat_reply(endpoint.provider, message, signatures_hold, ids));
      needs_bridge = false;
    } else if (message.role != Role::tool) {
      add({{"role", "user"}}, message.text, message.images, last);
    } else {
      add({{"role", "tool"}, {"tool_call_id", ids.of(message.call_id)}}, message.text, {}, last);
      shown.insert(shown.end(), message.images.begin(), message.images.end());
      if (!shown.empty() && (last || request.messages[i + 1]->role != Role::tool)) {
        add({{"role", "user"}}, "The images of these results:", std::exchange(shown, {}), false);
      }
    }
  }
  return list.take();
}

std::string encode_chat(const Endpoint& endpoint, const Request& request) {
  const bool streams = !endpoint.has(Quirk::no_stream);
  const bool prefixed = endpoint.has(Quirk::google_prefix) && !endpoint.model.contains('/');
  Json head = {{"model", (prefixed ? "google/" : "") + endpoint.model}, {"stream", streams}};
  if (streams && endpoint.sends("stream_options")) head["stream_options"]["include_usage"] = true;
  if (endpoint.max_output > 0)
    head[endpoint.has(Quirk::completion_tokens) ? "max_completion_tokens" : "max_tokens"] = endpoint.max_output;
  if (endpoint.has(Quirk::thinking_switch) && endpoint.effort == "none") {
    if (endpoint.sends("thinking")) head["thinking"] = {{"type", "disabled"}};
  } else if (!endpoint.effort.empty() && endpoint.sends("reasoning")) {
    (endpoint.has(Quirk::nested_effort) ? head["reasoning"]["effort"] : head["reasoning_effort"]) = endpoint.effort;
  }
  std::string body = dump(head);
  if (JsonList tools = function_tools(request); !tools.empty()) splice_member(body, "tools", tools.take());
  if (is_constrained(endpoint, request)) {
    const std::string format = dump_with({{"name", "call"}}, "schema", schema_of_one_call(request));
    splice_member(body, "response_format", dump_with({{"type", "json_schema"}}, "json_schema", format));
  }
  splice_member(body, "messages", chat_messages(endpoint, request));
  return body;
}

class ChatBuilder final : public ReplyBuilder {
 public:
  using ReplyBuilder::ReplyBuilder;

  ModelResult<> take(const Json& event) override {
    const Json& choice = at(at(event, "choices"), 0);
    // Groq and Kimi have places of their own for it.
    for (const Json* holder : {&at(event, "x_groq"), &choice, &event}) {
      if (const Json& usage = at(*holder, "usage"); usage.is_object()) take_usage(usage);
    }
    if (served_model_.empty()) served_model_ = head_of(text_at(event, "model"), 200);
    if (const Json& error = at(choice, "error"); !error.empty()) return std::unexpected(error_of_event(error));
    const Json& delta = at(choice, "delta");
    for (const char* field : {"reasoning_content", "reasoning"}) {
      if (text_at(delta, field).empty()) continue;
      reply_.message.replay["field"] = field;
      add_reasoning(text_at(delta, field));
      break;  // some servers send the same under both names
    }
    for (const Json& detail : list_at(delta, "reasoning_details")) take_detail(detail);
    add_text(text_at(delta, "content"));
    for (const Json& part : list_at(delta, "content")) take_part(part);
    add_text(text_at(delta, "refusal"));
    for (const Json& piece : list_at(delta, "tool_calls")) take_call(piece);

    const std::string& finish = text_at(choice, "finish_reason");
    // OpenRouter reports Gemini's broken calls as a plain stop.
    if (const std::string& own = text_at(choice, "native_finish_reason"); own.contains("MALFORMED"))
      TRY(take_stop(own));
    TRY(take_stop(finish));
    complete_ = complete_ || !finish.empty();
    return {};
  }

  void take_done() override { complete_ = true; }

  ModelResult<> take_whole(const Json& reply) override {
    const Json& message = at(at(at(reply, "choices"), 0), "message");
    if (!message.is_object()) return {};
    Json event = reply;
    Json& delta = event["choices"][0]["delta"] = message;
    for (std::size_t i = 0; i < list_at(delta, "tool_calls").size(); ++i) {
      if (delta["tool_calls"][i].is_object()) delta["tool_calls"][i]["index"] = i;
    }
    complete_ = true;
    return take(event);
  }

 private:
  void take_usage(const Json& usage) {
    const Json& details = at(usage, "prompt_tokens_details");
    const std::int64_t input = integer_at(usage, "prompt_tokens");
    // Some servers count the reasoning, which they bill as output, in the total alone.
    const std::int64_t rest = input > 0 ? std::max<std::int64_t>(integer_at(usage, "total_tokens"), 0) - input : 0;
    reply_.usage = {.input_tokens = input,
                    .output_tokens = std::max(integer_at(usage, "completion_tokens"), rest),
                    .cached_tokens = std::max({integer_at(details, "cached_tokens"), integer_at(usage, "cached_tokens"),
                                               integer_at(usage, "prompt_cache_hit_tokens")}),
                    .cache_write_tokens =
                        integer_at(details, "cache_write_tokens", integer_at(usage, "cache_creation_input_tokens")),
                    .cost_usd = number_at(usage, "cost")};
    // With the user's own key behind it, OpenRouter's `cost` is only its fee.
    const auto upstream = number_at(at(usage, "cost_details"), "upstream_inference_cost");
    if (upstream && flag_at(usage, "is_byok")) reply_.usage.cost_usd = reply_.usage.cost_usd.value_or(0) + *upstream;
  }

  // Mistral streams its reasoning as parts of the content.
  void take_part(const Json& part) {
    add_text(text_at(part, "text"));
    const std::size_t before = reply_.message.reasoning.size();
    add_reasoning(text_at(part, "thinking"));
    for (const Json& piece : list_at(part, "thinking")) add_reasoning(text_at(piece, "text"));
    if (reply_.message.reasoning.size() > before) reply_.message.replay["field"] = "thinking";
  }

  // A block of reasoning comes in pieces of one type and index, and its signature with the last.
  void take_detail(const Json& piece) {
    Json& details = reply_.message.replay["details"];
    const Json& before = at(details, details.size() - 1);
    if (!before.is_object() || at(before, "type") != at(piece, "type") || at(before, "index") != at(piece, "index") ||
        piece.contains("data") || !text_at(before, "signature").empty()) {
      details.push_back(piece);
      advance(bytes_of(piece));
      return;
    }
    for (const auto& [key, value] : members_of(piece)) {
      if (value.is_null()) continue;
      Json& joined = details.back()[key];
      if ((key == "text" || key == "summary") && joined.is_string()) {
        joined.get_ref<std::string&>() += kept(text_of(value));
      } else if (joined != value) {
        joined = value;
        advance(key.size() + bytes_of(value));
      }
    }
  }

  // Servers leave out ids or indexes, repeat them, or give all calls the same.
  std::size_t place_of_call(const Json& piece) {
    auto& calls = reply_.message.calls;
    const std::string& id = text_at(piece, "id");
    const std::int64_t index = integer_at(piece, "index", -1);
    const Json& function = at(piece, "function");
    if (index < 0 && !id.empty() && text_at(function, "name").empty()) {
      const auto same = std::ranges::find(calls | std::views::reverse, id, &ToolCall::id);
      if (same != calls.rend()) return places_[-1] = calls.rend() - same - 1;
    }
    const auto known = places_.find(index);
    if (known != places_.end()) {
      const ToolCall& call = calls[known->second];
      const bool other_id = !id.empty() && !call.id.empty() && id != call.id;
      const bool starts_again =
          !text_at(function, "name").empty() && !call.name.empty() && trim(call.arguments).ends_with('}') &&
          (at(function, "arguments") != Json("") || id != call.id || id.empty()) && parse_json(call.arguments);
      if (!other_id && !starts_again) return places_[-1] = known->second;
    }
    advance(256);
    calls.emplace_back();
    return places_[index] = places_[-1] = calls.size() - 1;
  }

  void take_call(const Json& piece) {
    const std::size_t place = place_of_call(piece);
    ToolCall& call = reply_.message.calls[place];
    const Json& function = at(piece, "function");
    const Json& arguments = at(function, "arguments");
    const std::string text = arguments.is_object() ? dump(arguments) : text_of(arguments);
    if (call.id.empty()) call.id = kept(text_at(piece, "id"));
    if (call.name.empty()) call.name = kept(text_at(function, "name"));
    call.arguments += kept(text);
    if (const Json& extra = at(piece, "extra_content"); !extra.is_null()) {
      reply_.message.replay["extras"][place] = extra;
      advance(bytes_of(extra));
    }
  }

  std::map<std::int64_t, std::size_t> places_;  // by the stream's index; -1 is the call that was touched last
};

}  // namespace

Protocol chat_protocol() {
  return {"/chat/completions", true, encode_chat, [](const OnDelta& on_delta) -> std::unique_ptr<ReplyBuilder> {
            return std::make_unique<ChatBuilder>(on_delta);
          }};
}

}  // namespace adze

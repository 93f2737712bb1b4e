#include "rpc/message.hpp"

#include <charconv>

#include "base/text.hpp"

namespace adze::rpc {
namespace {

constexpr std::size_t largest_batch = 1000;

Message invalid_message(Json id, std::int64_t code, std::string why) {
  return {.id = std::move(id), .answer = refuse(code, std::move(why))};
}

Message message_of(Json value) {
  const Json& given_id = at(value, "id");
  Json id = given_id.is_string() || given_id.is_number() ? given_id : Json();
  const auto invalid = [&](const char* why) { return invalid_message(id, Fault::invalid_request, why); };
  if (text_at(value, "jsonrpc") != "2.0") return invalid(R"(A message is an object with "jsonrpc": "2.0".)");

  if (value.contains("method")) {
    if (!value["method"].is_string()) return invalid("`method` must be a string.");
    if (value.contains("id") && id.is_null()) return invalid("`id` must be a string or a number.");
    Json& params = value["params"];
    if (!params.is_null() && !params.is_structured()) return invalid("`params` must be an object or an array.");
    const auto kind = id.is_null() ? Message::Kind::notification : Message::Kind::request;
    return {kind, std::move(id), text_at(value, "method"), std::move(params)};
  }
  if (const Json& error = at(value, "error"); !error.is_null()) {
    return {.kind = Message::Kind::response,
            .id = std::move(id),
            .answer = refuse(integer_at(error, "code", Fault::internal),
                             error.is_string() ? text_of(error) : text_at(error, "message"), at(error, "data"))};
  }
  if (!value.contains("result")) return invalid("A message has a `method`, a `result` or an `error`.");
  return {.kind = Message::Kind::response, .id = std::move(id), .answer = std::move(value["result"])};
}

}  // namespace

std::unexpected<Fault> refuse(const Error& error) {
  if (error.code == Code::not_found) return refuse(Fault::not_found, error.message);
  return refuse(error.code == Code::invalid_arguments ? Fault::invalid_params : Fault::internal, error.message);
}

std::unexpected<Fault> refuse_method(std::string_view method) {
  return refuse(Fault::no_such_method, fmt::format("There is no method `{}`.", excerpt(method, 80)));
}

Packet invalid_packet(std::int64_t code, std::string why) {
  Packet packet;
  packet.messages.push_back(invalid_message(nullptr, code, std::move(why)));
  return packet;
}

Packet parse_packet(std::string_view text) {
  auto value = parse_json(text);
  if (!value && value.error().code == Code::too_large)
    return invalid_packet(Fault::invalid_request, fmt::format("The message is too large: {}.", value.error().message));
  if (!value) return invalid_packet(Fault::parse_error, fmt::format("It is not JSON: {}.", value.error().message));
  Packet packet{.batch = value->is_array()};
  if (!packet.batch) {
    packet.messages.push_back(message_of(std::move(*value)));
    return packet;
  }
  if (value->empty() || value->size() > largest_batch) {
    return invalid_packet(Fault::invalid_request, fmt::format("A batch holds 1 to {} messages.", largest_batch));
  }
  for (Json& item : *value) packet.messages.push_back(message_of(std::move(item)));
  return packet;
}

std::string notification_text(std::string_view method, const Json& params) {
  std::string text = R"({"jsonrpc":"2.0"})";
  splice_member(text, "method", dump(method));
  if (!params.is_null()) splice_member(text, "params", dump(params));
  return text;
}

std::string request_text(const Json& id, std::string_view method, const Json& params) {
  std::string text = notification_text(method, params);
  splice_member(text, "id", dump(id));
  return text;
}

std::string response_text(const Json& id, const Answer& answer) {
  std::string text = R"({"jsonrpc":"2.0"})";
  splice_member(text, "id", dump(id));
  if (answer) {
    splice_member(text, "result", dump(*answer));
    return text;
  }
  Json error = {{"code", answer.error().code}, {"message", answer.error().message}};
  if (!answer.error().data.is_null()) error["data"] = answer.error().data;
  splice_member(text, "error", dump(error));
  return text;
}

}  // namespace adze::rpc

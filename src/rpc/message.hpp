// JSON-RPC 2.0 messages, as MCP and ACP use them.
#pragma once

#include "base/json.hpp"

namespace adze::rpc {

struct Fault {
  static constexpr std::int64_t parse_error = -32700;
  static constexpr std::int64_t invalid_request = -32600;
  static constexpr std::int64_t no_such_method = -32601;
  static constexpr std::int64_t invalid_params = -32602;
  static constexpr std::int64_t internal = -32603;
  static constexpr std::int64_t not_found = -32002;

  std::int64_t code = internal;
  std::string message;
  Json data;
};

// What a request is answered with.
using Answer = std::expected<Json, Fault>;

inline std::unexpected<Fault> refuse(std::int64_t code, std::string message, Json data = nullptr) {
  return std::unexpected(Fault{code, std::move(message), std::move(data)});
}
std::unexpected<Fault> refuse(const Error& error);
std::unexpected<Fault> refuse_method(std::string_view method);

struct Message {
  enum class Kind : std::uint8_t { request, notification, response, invalid };
  Kind kind = Kind::invalid;
  Json id;
  std::string method;
  Json params;
  Answer answer;  // of a response; of an invalid message, what is wrong with it
};

// One line or one event: a message, or a batch of them. It is never empty.
struct Packet {
  std::vector<Message> messages;
  bool batch = false;
};

// Takes any bytes.
Packet parse_packet(std::string_view text);
Packet invalid_packet(std::int64_t code, std::string why);

// Each is one line, without its ending. Null `params` are left out.
std::string request_text(const Json& id, std::string_view method, const Json& params);
std::string notification_text(std::string_view method, const Json& params);
std::string response_text(const Json& id, const Answer& answer);

}  // namespace adze::rpc

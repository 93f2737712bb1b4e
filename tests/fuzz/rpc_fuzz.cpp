#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "rpc/message.hpp"
#include "rpc/readers.hpp"
#include "tools/mcp/content.hpp"
#include "tools/mcp/remote_tool.hpp"

namespace adze::fuzz {
namespace {

constexpr std::size_t rpc_limit = 600;

// What both readers make of the input when it comes in pieces of that size.
std::vector<std::string> rpc_texts(std::string_view input, std::size_t piece) {
  std::vector<std::string> texts;
  rpc::LineReader lines([&](const Result<std::string_view>& line) { texts.emplace_back(line.value_or("")); },
                        rpc_limit);
  for (std::size_t at = 0; at < input.size(); at += piece) lines.feed(input.substr(at, piece));
  lines.finish();
  rpc::EventReader events([&](std::string_view data) { texts.emplace_back(data); }, rpc_limit);
  for (std::size_t at = 0; at < input.size() && events.feed(input.substr(at, piece));) at += piece;
  return texts;
}

std::string rpc_text_of(const rpc::Message& message) {
  if (message.kind == rpc::Message::Kind::request) return rpc::request_text(message.id, message.method, message.params);
  if (message.kind == rpc::Message::Kind::notification) return rpc::notification_text(message.method, message.params);
  return rpc::response_text(message.id, message.answer);
}

void use_as_mcp_result(const Json& result) {
  require(is_utf8(mcp::from_tool_call(result).text), "a result is valid text");
  for (const Json& listed : list_at(result, "tools")) {
    const auto tool = mcp::RemoteTool::from("s", listed);
    if (!tool) continue;
    require(tool->name.size() <= 64 && mcp::may_belong_to(tool->name, "s"), "a name is short and leads to its server");
    require(text_at(tool->schema, "type") == "object" && !tool->schema.contains("anyOf"), "a schema is plain");
    for (const auto& [name, value] : tool->headers_for(tool->arguments_from(listed).value_or(listed))) {
      require((name + value).find_first_of("\r\n") == std::string::npos, "a header is one line");
    }
  }
}

void read_rpc(std::string_view input) {
  const std::vector<std::string> texts = rpc_texts(input, input.size() + 1);
  require(texts == rpc_texts(input, 1 + input.size() % 7), "the cuts between pieces do not matter");
  for (const std::string& text : texts) {
    require(text.size() <= rpc_limit + 1, "no message is past the limit");
    const std::string mended = mended_json(text);
    require(mended == text || !parse_json(text) || text.contains('\0'), "sound JSON needs no mending");
    const rpc::Packet packet = rpc::parse_packet(mended);
    require(!packet.messages.empty(), "each text gives a message");
    for (const rpc::Message& message : packet.messages) {
      const std::string written = rpc_text_of(message);
      require(!written.contains('\n'), "a message is one line");
      const rpc::Message again = rpc::parse_packet(written).messages.front();
      require(again.kind != rpc::Message::Kind::invalid && rpc_text_of(again) == written, "what is written reads back");
      if (message.answer) use_as_mcp_result(*message.answer);
    }
  }
}

const Target rpc_target(
    "rpc", read_rpc,
    {R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a\ud83d\ude00\ud83d"}})"
     "\r\n\n"
     R"([{"jsonrpc":"2.0","method":"n"},{"jsonrpc":"2.0","id":"x","error":{"code":-1,"message":"m","data":[1]}},7])",
     ": hello\rid: 4\nretry: 10\nevent: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":2,\r\n"
     R"(data: "result":{"content":[{"type":"text","text":"t"},{"type":"resource","resource":{"blob":"aGk="}}]}})"
     "\n\n",
     R"({"jsonrpc":"2.0","id":3,"result":{"tools":[{"name":"a.b","inputSchema":{"$defs":{"n":{"items":{"$ref":"#/$defs/n"}}},)"
     R"("anyOf":[{"required":["$x"],"properties":{"$x":{"$ref":"#/$defs/n"}}},{"allOf":[{"type":["array","null"]}]}],)"
     R"("properties":{"name":{"type":"string","x-mcp-header":"Name"}}}}]}})"});

}  // namespace
}  // namespace adze::fuzz

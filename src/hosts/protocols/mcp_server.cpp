#include "hosts/protocols/mcp_server.hpp"

#include "app/assemble.hpp"
#include "base/bytes.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "hosts/protocols/open_calls.hpp"
#include "hosts/protocols/standard_streams.hpp"
#include "rpc/mcp.hpp"

namespace adze {
namespace {

// For the calls that are under way when the input ends, as when it came from a file.
constexpr Millis time_to_finish{10'000};
constexpr Millis time_between_reports{100};

class McpClientHost final : public Host {
 public:
  explicit McpClientHost(Console& console) : console_(console) {}

  void on_event(const Event& event) override {
    if (const auto* notice = std::get_if<event::Notice>(&event.body)) console_.tell(notice->text);
    if (const auto* progress = std::get_if<event::CallProgress>(&event.body)) report(*progress);
  }

  // The client has approved the call by sending it. Only a person can approve publishing, or answer the user's own
  // question.
  Approval approve(const ApprovalRequest& request, const Cancel& /*cancel*/) override {
    return {request.effects.tier == Tier::publish || request.decision.users_wish ? Approval::Answer::nobody
                                                                                 : Approval::Answer::yes};
  }

  // A null token ends the reports.
  void report_under(const std::string& call_id, const Json& token) {
    const Lock lock(mutex_);
    followed_.erase(call_id);
    if (!token.is_null()) followed_[call_id].token = token;
  }

 private:
  struct Followed {
    Json token;
    std::uint64_t bytes = 0;
    Deadline next_report;
  };

  void report(const event::CallProgress& progress) {
    const Lock lock(mutex_);
    const auto found = followed_.find(progress.id);
    if (found == followed_.end() || progress.text.empty()) return;
    Followed& call = found->second;
    call.bytes += progress.text.size();
    if (Clock::now() < call.next_report) return;
    call.next_report = after(time_between_reports);
    const Json params = {
        {"progressToken", call.token}, {"progress", call.bytes}, {"message", tail_of(trim(progress.text), 400)}};
    send_to_client(rpc::notification_text("notifications/progress", params));
  }

  Console& console_;
  Mutex mutex_;
  std::map<std::string, Followed> followed_ GUARDED_BY(mutex_);
};

// The client gets each tool at once. It reaches other servers by itself, and this one may well be among them.
bool is_served(const Tool& tool) { return tool.name != "load_tools" && !tool.name.starts_with("mcp_"); }

Json listing_entry(const Tool& tool) {
  const bool local = tool.tier <= Tier::write && !tool.name.starts_with("web_") && !tool.name.starts_with("media_") &&
                     tool.name != "feedback";
  const Json hints = {{"readOnlyHint", tool.tier == Tier::read},
                      {"destructiveHint", tool.tier != Tier::read && tool.tier != Tier::generate},
                      {"openWorldHint", !local}};
  return {{"name", tool.name},
          {"description", tool.description},
          {"inputSchema", parse_json(tool.spec().parameters).value_or(Json::object())},
          {"annotations", hints}};
}

// `data` is no `structuredContent`, which some clients show to their model in place of the text.
Json call_result(const ToolResult& result) {
  const std::string text =
      result.error ? fmt::format("Error ({}): {}", name_of(*result.error), result.text) : result.text;
  Json answer = {{"isError", !result.ok()}};
  answer["content"].push_back({{"type", "text"}, {"text", text}});
  for (const Image& image : result.images) {
    answer["content"].push_back({{"type", "image"}, {"mimeType", image.mime_type}, {"data", image.base64}});
  }
  if (result.error) answer["_meta"]["adze/error"] = name_of(*result.error);
  if (!result.data.is_null()) answer["_meta"]["adze/data"] = result.data;
  return answer;
}

// A modern request brings what `initialize` would have settled. One that names no version is a legacy one.
std::optional<rpc::Fault> version_fault(const Json& meta) {
  const Json& version = at(meta, mcp::version_key);
  if (text_of(version) != mcp::modern_version) {
    return rpc::Fault{mcp::unsupported_version,
                      "adze does not speak this version.",
                      {{"supported", Json::array({mcp::modern_version})}, {"requested", version}}};
  }
  if (at(meta, mcp::capabilities_key).is_object()) return std::nullopt;
  return rpc::Fault{rpc::Fault::invalid_params, fmt::format("`_meta` lacks `{}`.", mcp::capabilities_key)};
}

Json in_era(Json result, bool modern) {
  if (!modern) return result;
  result["resultType"] = "complete";
  result["_meta"][mcp::server_key] = mcp::own_info();
  return result;
}

Json cacheable(Json result, bool modern) {
  if (modern) result.update({{"ttlMs", 3'600'000}, {"cacheScope", "private"}});
  return in_era(std::move(result), modern);
}

class McpServer {
 public:
  McpServer(Runtime& runtime, McpClientHost& host, const Cancel& cancel)
      : runtime_(runtime),
        host_(host),
        calls_(runtime.agent(), from_seconds(runtime.settings.number("mcp.turn_seconds").value_or(0)), cancel),
        peer_({std::bind_front(&McpServer::on_request, this), std::bind_front(&McpServer::on_notification, this),
               [](std::string text, const Cancel&) { send_to_client(std::move(text)); }}) {}

  Result<> serve(const Cancel& cancel) {
    TRY(receive_from_client(peer_, cancel));
    peer_.wait_until_idle(after(time_to_finish), cancel);
    return {};
  }

 private:
  rpc::Handling on_request(const rpc::Message& request) {
    const std::string& method = request.method;
    if (method == "initialize") return rpc::now(initialized(text_at(request.params, "protocolVersion")));
    const Json& meta = at(request.params, "_meta");
    const bool modern = meta.contains(mcp::version_key);
    if (const auto fault = modern ? version_fault(meta) : std::nullopt) return rpc::now(std::unexpected(*fault));

    if (method == "tools/call") return call(request.params, modern);
    if (method == "tools/list") return rpc::now(cacheable(listing(), modern));
    if (method == "ping" && !modern) return rpc::now(Json::object());
    if (method != "server/discover") return rpc::now(rpc::refuse_method(method));
    Json discovery = greeting();
    discovery["supportedVersions"].push_back(mcp::modern_version);
    return rpc::now(cacheable(std::move(discovery), true));
  }

  void on_notification(const rpc::Message& message) {
    if (message.method != "notifications/cancelled") return;
    peer_.cancel(at(message.params, "requestId"), rpc::Peer::Reply::dropped);
  }

  Json greeting() const {
    Json result;
    result["capabilities"]["tools"] = Json::object();
    result["instructions"] =
        fmt::format("These tools work in {}, and paths are relative to it. A file must be read before it is changed.",
                    runtime_.workspace().root().native());
    return result;
  }

  Json initialized(const std::string& wanted) const {
    Json result = greeting();
    result["protocolVersion"] = mcp::is_legacy(wanted) ? std::string_view(wanted) : mcp::legacy_versions.front();
    result["serverInfo"] = mcp::own_info();
    return result;
  }

  Json listing() const {
    Json result = {{"tools", Json::array()}};
    for (const auto& tool : runtime_.tools().all()) {
      if (is_served(*tool)) result["tools"].push_back(listing_entry(*tool));
    }
    return result;
  }

  rpc::Handling call(const Json& params, bool modern) {
    const std::string& name = text_at(params, "name");
    const auto tool = runtime_.tools().find(name);
    if (!tool || !is_served(**tool)) {
      return rpc::now(rpc::refuse(rpc::Fault::invalid_params,
                                  tool ? fmt::format("`{}` is not served.", name) : tool.error().message));
    }
    const Json& arguments = at(params, "arguments");
    return rpc::later([this, modern, ticket = calls_.enter((*tool)->lane),
                       call = ToolCall{"call_" + random_hex(12), name, arguments.is_null() ? "{}" : dump(arguments)},
                       token = Json(at(at(params, "_meta"), "progressToken"))](const Cancel& cancel) -> rpc::Answer {
      if (const auto admitted = calls_.admit(ticket, cancel); !admitted) {
        return in_era(call_result(ToolResult::from(admitted.error())), modern);
      }
      host_.report_under(call.id, token);
      const auto result = runtime_.agent().dispatcher().run({&call, 1}, cancel).front();
      host_.report_under(call.id, nullptr);
      return in_era(call_result(*result), modern);
    });
  }

  Runtime& runtime_;
  McpClientHost& host_;
  OpenCalls calls_;
  rpc::Peer peer_;  // last, since its jobs use the rest
};

}  // namespace

Result<int> serve_mcp(const Invocation& invocation, Console& console) {
  McpClientHost host(console);
  Options options = invocation.options;
  options.kind = SessionKind::tools;
  const auto runtime = TRY(assemble(std::move(options), host, console.cancel()));
  TRY(McpServer(*runtime, host, console.cancel()).serve(console.cancel()));
  return exit_code::done;
}

}  // namespace adze

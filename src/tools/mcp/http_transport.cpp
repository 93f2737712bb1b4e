// Streamable HTTP: a POST for each message, answered with JSON or with a stream of events.
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "rpc/mcp.hpp"
#include "rpc/readers.hpp"
#include "tools/mcp/oauth/bearer.hpp"
#include "tools/mcp/transport.hpp"

namespace adze::mcp {
namespace {

bool is_event_stream(const os::HttpHead& head) {
  return head.ok() && ascii_lower(head.header("content-type")).starts_with("text/event-stream");
}

bool has_own_token(const ServerConfig& config) {
  return std::ranges::any_of(config.headers,
                             [](const auto& header) { return ascii_lower(header.first) == "authorization"; });
}

std::unexpected<Error> http_refusal(const ServerConfig& config, const os::HttpHead& head, std::string_view body) {
  const std::string words = trim(body).empty() ? "" : " It says: " + excerpt(body, 300);
  if (head.status == 401 || head.status == 403) {
    return fail(Code::unavailable, "{} (HTTP {}). {}{}", refused_access, head.status,
                has_own_token(config)
                    ? "Check the token in its `headers`."
                    : fmt::format("The user can sign in with `adze mcp login {}`, or put a token into its `headers`.",
                                  config.name),
                words);
  }
  // Following it would hand the headers, and with them the token, to another address.
  if (const std::string_view place = head.header("location"); head.status / 100 == 3 && !place.empty()) {
    return fail(Code::unavailable, "It has moved to {}. Give that as its `url`.", excerpt(place, 200));
  }
  return std::unexpected(Error{Code::failed, fmt::format("It answered with HTTP {}.{}", head.status, words),
                               head.status == 429 || head.status >= 500});
}

class HttpTransport final : public Transport {
 public:
  HttpTransport(const ServerConfig& config, rpc::Peer& peer) : config_(config), peer_(peer), bearer_(config.url) {}

  ~HttpTransport() override {
    listener_ = {};
    if (session_.empty()) return;
    os::HttpRequest goodbye = request_for("DELETE");
    goodbye.timeout = Millis(1000);
    const CancelScope briefly({}, after(goodbye.timeout));
    (void)stream(goodbye, {.on_data = [](const os::HttpHead&, std::string_view) { return Result<>(); }},
                 briefly.token());  // a server forgets an idle session by itself in the end
  }

  Result<> send(const Outgoing& message, const Cancel& cancel) override {
    os::HttpRequest post = request_for("POST");
    post.body = message.text;
    post.headers.emplace_back("Content-Type", "application/json");
    post.headers.insert(post.headers.end(), message.headers.begin(), message.headers.end());
    rpc::EventReader events(std::bind_front(&HttpTransport::deliver, this));
    auto outcome = exchange(post, message, events, cancel);

    // A legacy server may end a stream early, for the client to come back for the rest.
    const auto unanswered = [&] { return message.id && !cancel.stop_requested() && Clock::now() < message.deadline(); };
    while (unanswered() && !events.last_id().empty() && !modern() && (outcome || outcome.error().transient)) {
      if (!sleep_until(std::min(after(events.retry()), message.deadline()), cancel)) break;
      const bool failed_before = !outcome;
      const std::string before = events.last_id();
      outcome = exchange(resumption(events), message, events, cancel);
      if (failed_before && !outcome && events.last_id() == before) break;
    }
    if (outcome && unanswered()) return std::unexpected(Error{Code::failed, "It ended without an answer.", true});
    return outcome;
  }

  void set_version(std::string_view version) override {
    const Lock lock(mutex_);
    version_ = version;
  }

  // It waits for the stream, so that nothing which the first call causes is lost. Not for long: some servers send no
  // headers before their first event.
  void listen(const Cancel& cancel) override {
    listener_ = std::jthread([this](const Cancel& leaving) { keep_listening(leaving); });
    const std::stop_callback give_up(cancel, [this] { listening_.request_stop(); });
    sleep_until(after(Millis(1000)), listening_.get_token());
  }

 private:
  bool modern() const {
    const Lock lock(mutex_);
    return version_ == modern_version;
  }

  os::HttpRequest request_for(const char* method) const {
    os::HttpRequest request{.method = method, .url = config_.url, .headers = config_.headers};
    request.bypass_proxy = os::is_this_machine(config_.url);
    request.headers.emplace_back("Accept",
                                 request.method == "GET" ? "text/event-stream" : "application/json, text/event-stream");
    const Lock lock(mutex_);
    if (!version_.empty()) request.headers.emplace_back("MCP-Protocol-Version", version_);
    if (!session_.empty()) request.headers.emplace_back("Mcp-Session-Id", session_);
    return request;
  }

  // With the user's token, and once more with a new one if the server turns that away.
  Result<os::HttpHead> stream(const os::HttpRequest& request, const os::HttpReceiver& receiver, const Cancel& cancel) {
    if (has_own_token(config_)) return os::http_stream(request, receiver, cancel);
    for (bool again = false;; again = true) {
      const std::string token = bearer_.token(cancel);
      os::HttpRequest authorized = request;
      if (!token.empty()) authorized.headers.emplace_back("Authorization", "Bearer " + token);
      os::HttpHead head = TRY(os::http_stream(authorized, receiver, cancel));
      const bool refused = head.status == 401 || (head.status == 403 && !head.header("www-authenticate").empty());
      if (!refused || again || !TRY(bearer_.replace(token, head, cancel))) return head;
    }
  }

  os::HttpRequest resumption(rpc::EventReader& events) const {
    events.restart();
    os::HttpRequest get = request_for("GET");
    if (!events.last_id().empty()) get.headers.emplace_back("Last-Event-ID", events.last_id());
    return get;
  }

  void deliver(std::string_view text) {
    rpc::Packet packet = rpc::parse_packet(mended_json(text));
    std::erase_if(packet.messages, [](const auto& one) { return one.kind == rpc::Message::Kind::invalid; });
    peer_.receive(std::move(packet));
  }

  Result<> exchange(const os::HttpRequest& request, const Outgoing& message, rpc::EventReader& events,
                    const Cancel& cancel) {
    std::string body;
    const auto on_data = [&](const os::HttpHead& head, std::string_view piece) -> Result<> {
      if (is_event_stream(head)) return events.feed(piece);
      if (body.size() + piece.size() > max_message_bytes) {
        return fail(Code::too_large, "Its answer is larger than the limit of {}.", byte_size(max_message_bytes));
      }
      body += piece;
      return {};
    };
    const auto on_head = [&](const os::HttpHead& head) {
      body.clear();
      const Lock lock(mutex_);
      if (head.ok() && version_.empty() && session_.empty()) session_ = head.header("mcp-session-id");
    };
    const os::HttpHead head = TRY(stream(request, {on_data, message.deadline, on_head}, cancel));
    if (is_event_stream(head) || (head.ok() && (!message.id || trim(body).empty()))) return {};
    if (lost_session(head, body)) {
      // Only a POST that was turned away is sure to have done nothing.
      const Error lost{request.method == "POST" ? Code::stale : Code::failed, "It has forgotten the session."};
      peer_.close({Code::unavailable, lost.message});
      return std::unexpected(lost);
    }
    return take_body(head, body, message);
  }

  Result<> take_body(const os::HttpHead& head, std::string_view body, const Outgoing& message) {
    rpc::Packet packet = rpc::parse_packet(mended_json(body));
    rpc::Message& first = packet.messages.front();
    const bool is_fault = first.kind == rpc::Message::Kind::response && !first.answer;
    if (!head.ok() && (!is_fault || !message.id || head.status == 401 || head.status == 403)) {
      return http_refusal(config_, head, body);
    }
    if (first.kind == rpc::Message::Kind::invalid) {
      return fail(Code::failed, "Its answer is no MCP message; check its `url`. {} It begins: {}",
                  first.answer.error().message, excerpt(body, 200));
    }
    if (is_fault && !packet.batch) first.id = *message.id;  // a server that refuses a request may not have read its id
    peer_.receive(std::move(packet));
    return {};
  }

  // The standard says 404. Servers that follow the SDK's examples say 400.
  bool lost_session(const os::HttpHead& head, std::string_view body) {
    const Lock lock(mutex_);
    const bool lost = head.status == 404 || (head.status == 400 && ascii_lower(head_of(body, 500)).contains("session"));
    return lost && !std::exchange(session_, {}).empty();
  }

  // A server without such a stream refuses it. One that is down is tried ever more rarely.
  void keep_listening(const Cancel& leaving) {
    rpc::EventReader events(std::bind_front(&HttpTransport::deliver, this));
    const os::HttpReceiver receiver{
        .on_data = [&](const os::HttpHead& head,
                       std::string_view piece) { return is_event_stream(head) ? events.feed(piece) : cancelled(); },
        .on_head = [this](const os::HttpHead& /*head*/) { listening_.request_stop(); }};
    for (Millis pause{0}; !peer_.closed() && sleep_until(after(pause), leaving);) {
      os::HttpRequest get = resumption(events);
      get.aside = true;
      const auto head = stream(get, receiver, leaving);
      listening_.request_stop();
      if (head ? !is_event_stream(*head) : !head.error().transient) return;
      pause = head ? events.retry() : std::clamp(2 * pause, Millis(1000), Millis(60'000));
    }
  }

  const ServerConfig& config_;
  rpc::Peer& peer_;
  oauth::Bearer bearer_;

  mutable Mutex mutex_;
  std::string version_ GUARDED_BY(mutex_);
  std::string session_ GUARDED_BY(mutex_);

  std::stop_source listening_;
  std::jthread listener_;
};

}  // namespace

std::unique_ptr<Transport> reach_over_http(const ServerConfig& config, rpc::Peer& peer) {
  return std::make_unique<HttpTransport>(config, peer);
}

}  // namespace adze::mcp

#include "tools/mcp/connection.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "rpc/mcp.hpp"
#include "tools/mcp/elicitation.hpp"

namespace adze::mcp {
namespace {

// Some legacy servers ignore a method that they do not know.
constexpr Millis probe_timeout{2000};
// Progress keeps a call alive for at most this many timeouts.
constexpr int most_timeouts = 10;
constexpr int most_input_rounds = 16;

Json client_capabilities() { return {{"elicitation", {{"form", Json::object()}}}}; }

Millis time_left(Deadline deadline) { return std::chrono::ceil<Millis>(deadline - Clock::now()); }

std::unexpected<Error> fault_as_error(const rpc::Fault& fault) {
  Code code = Code::failed;
  if (fault.code == rpc::Fault::invalid_params) code = Code::invalid_arguments;
  if (fault.code == rpc::Fault::not_found) code = Code::not_found;
  if (fault.code == rpc::Fault::no_such_method) code = Code::unavailable;
  return fail(code, "{} (error {})", head_of(fault.message, 4000), fault.code);
}

std::string progress_line(const Json& params) {
  std::string line = fmt::format("{}", number_at(params, "progress").value_or(0));
  if (const auto total = number_at(params, "total")) line += fmt::format("/{}", *total);
  return fmt::format("{}\n", trim(line + " " + excerpt(text_at(params, "message"), 200)));
}

}  // namespace

std::string header_value(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }) && trim(text) == text &&
                     !(text.starts_with("=?base64?") && text.ends_with("?="));
  return plain ? std::string(text) : fmt::format("=?base64?{}?=", to_base64(text));
}

Connection::Connection(const ServerConfig& config, Host& host)
    : config_(config),
      host_(host),
      peer_({.on_request = std::bind_front(&Connection::on_request, this),
             .on_notification = std::bind_front(&Connection::on_notification, this),
             .send =
                 [this](std::string text, const Cancel& cancel) {
                   const Deadline deadline = after(config_.timeout);
                   // Under the lock, since a server may speak before `start` has returned.
                   Lock lock(mutex_);
                   Transport* transport = cancel.stop_requested() ? nullptr : transport_.get();
                   lock.unlock();
                   if (transport == nullptr) return;
                   (void)transport->send({.text = std::move(text), .deadline = [deadline] { return deadline; }},
                                         cancel);
                 },
             .sending_waits = true}) {}

Connection::~Connection() {
  peer_.shut_down();
  subscriber_ = {};
}

Result<> Connection::start() {
  const Lock lock(mutex_);
  transport_ = config_.url.empty() ? TRY(start_over_stdio(config_, peer_)) : reach_over_http(config_, peer_);
  return {};
}

Result<std::unique_ptr<Connection>> Connection::open(const ServerConfig& config, Host& host, const Cancel& cancel) {
  const Deadline deadline = after(config.start_timeout);
  auto made = std::make_unique<Connection>(config, host);
  TRY(made->start());
  const bool is_child = config.url.empty();
  const Deadline probe_end = is_child ? after(std::min(probe_timeout, config.start_timeout / 2)) : deadline;
  auto modern = made->discover(probe_end, cancel);
  if (!modern.value_or(false)) {
    if (cancel.stop_requested()) return cancelled();
    const bool was_turned_away = !modern && modern.error().message.starts_with(refused_access);
    if (made->lost()) {  // other legacy servers exit at such a method
      made = std::make_unique<Connection>(config, host);
      TRY(made->start());
    }
    const auto legacy = made->initialize(deadline, cancel);
    if (legacy) return made;
    // A modern server may just have been slow to start.
    if (!modern && modern.error().code == Code::timeout) modern = made->discover(deadline, cancel);
    if (!modern.value_or(false)) {
      if (was_turned_away) return std::unexpected(modern.error());  // which says how to sign in
      if (legacy.error().code != Code::timeout) return std::unexpected(legacy.error());
      return fail(Code::timeout, "It did not start within {} s; its `start_seconds` can give it longer.{}",
                  static_cast<double>(config.start_timeout.count()) / 1000, made->transport_->last_words());
    }
  }
  if (made->announces_changes()) {
    made->subscriber_ = std::jthread([&self = *made](const Cancel& leaving) { self.keep_subscribed(leaving); });
  }
  return made;
}

// True for a modern server.
Result<bool> Connection::discover(Deadline deadline, const Cancel& cancel) {
  const auto lists_ours = [](const Json& list) { return std::ranges::count(texts_of(list), modern_version) > 0; };
  version_ = modern_version;
  transport_->set_version(version_);
  rpc::Answer answer = TRY(exchange({"server/discover"}, time_left(deadline), cancel));
  if (!answer && answer.error().code == unsupported_version && lists_ours(at(answer.error().data, "supported"))) {
    answer = TRY(exchange({"server/discover"}, time_left(deadline), cancel));
  }
  if (!answer || !lists_ours(at(*answer, "supportedVersions"))) return false;
  greeting_ = std::move(*answer);
  return true;
}

Result<> Connection::initialize(Deadline deadline, const Cancel& cancel) {
  version_.clear();
  transport_->set_version(version_);
  const Json hello = {{"protocolVersion", legacy_versions.front()},
                      {"capabilities", client_capabilities()},
                      {"clientInfo", own_info()}};
  rpc::Answer answer = TRY(exchange({"initialize", hello}, time_left(deadline), cancel));
  if (!answer)
    return fail(Code::unavailable, "It refused to begin: {}", fault_as_error(answer.error()).error().message);
  greeting_ = std::move(*answer);
  version_ = text_at(greeting_, "protocolVersion");
  if (!is_legacy(version_)) {
    return fail(Code::unavailable, "It speaks the version `{}` of MCP, which adze does not.", excerpt(version_, 40));
  }
  transport_->set_version(version_);
  TRY(notify("notifications/initialized", nullptr, time_left(deadline), cancel));
  transport_->listen(cancel);
  return {};
}

void Connection::keep_subscribed(const Cancel& leaving) {
  const Request listen{"subscriptions/listen", {{"notifications", {{"toolsListChanged", true}}}}};
  for (Millis pause{0}; sleep_until(after(pause), leaving);
       pause = std::clamp(2 * pause, Millis(500), Millis(60'000))) {
    rpc::Peer::Call call(peer_, leaving);
    Outgoing message = outgoing(listen, call.id());
    message.deadline = [] { return never; };
    const auto sent = transport_->send(message, call.settled());
    if (sent || call.settled().stop_requested()) {
      const auto ended = call.wait(message.deadline);
      if (!ended || !*ended) return;
    }
    ++tool_changes_;  // a change may go unheard until the next stream is open
  }
}

Outgoing Connection::outgoing(const Request& request, std::int64_t id) const {
  Outgoing message{.id = id};
  Json params = request.params;
  if (request.on_progress) params["_meta"]["progressToken"] = id;
  if (version_ == modern_version) {
    params["_meta"][version_key] = modern_version;
    params["_meta"][capabilities_key] = client_capabilities();
    params["_meta"][client_key] = own_info();
    message.headers = request.headers;
    message.headers.emplace_back("Mcp-Method", request.method);
    const Json& name = at(params, request.method == "resources/read" ? "uri" : "name");
    if (name.is_string()) message.headers.emplace_back("Mcp-Name", header_value(text_of(name)));
  }
  message.text = rpc::request_text(id, request.method, params);
  return message;
}

// The time that a person takes to answer the server is not held against it.
Deadline Connection::deadline_of(const Waiting& waiting) const {
  const Lock lock(mutex_);
  return questions_open_ > 0 ? after(waiting.timeout) : std::min(waiting.heard + waiting.timeout, waiting.at_last);
}

Result<rpc::Answer> Connection::exchange(const Request& request, Millis timeout, const Cancel& cancel) {
  rpc::Peer::Call call(peer_, cancel);
  Waiting waiting{request, timeout, Clock::now(), after(most_timeouts * timeout)};
  Outgoing message = outgoing(request, call.id());
  message.deadline = [&] { return deadline_of(waiting); };

  Lock lock(mutex_);
  waiting_[call.id()] = &waiting;
  lock.unlock();
  const auto sent = call.settled().stop_requested() ? cancelled() : transport_->send(message, call.settled());
  const bool failed = !sent && (sent.error().code == Code::stale || !call.settled().stop_requested());
  Result<rpc::Answer> answer = failed ? std::unexpected(sent.error()) : call.wait(message.deadline);
  lock.lock();
  waiting_.erase(call.id());
  if (waiting_.empty()) std::exchange(all_answered_, {}).request_stop();
  lock.unlock();

  const bool given_up = !answer && (answer.error().code == Code::timeout || answer.error().code == Code::cancelled);
  // A modern server over HTTP learns it from the closed stream.
  const bool must_be_told = !greeting_.is_null() && (config_.url.empty() || version_ != modern_version);
  if (given_up && must_be_told && !lost()) {
    (void)notify("notifications/cancelled", {{"requestId", call.id()}}, Millis(500), {});
  }
  return answer;
}

Result<> Connection::notify(std::string_view method, const Json& params, Millis timeout, const Cancel& cancel) {
  const Deadline deadline = after(timeout);
  return transport_->send({.text = rpc::notification_text(method, params), .deadline = [deadline] { return deadline; }},
                          cancel);
}

Result<Json> Connection::request(const Request& request, const Cancel& cancel) {
  Request round = request;
  // A call of a tool may have had its effect though its answer was lost. Whatever else is asked only reads.
  bool may_repeat = request.method != "tools/call";
  for (int rounds = 0; rounds < most_input_rounds; ++rounds) {
    auto answer = exchange(round, config_.timeout, cancel);
    if (!answer && answer.error().code == Code::timeout) {
      return std::unexpected(
          Error{Code::timeout,
                fmt::format("It gave no answer in time; its `timeout_seconds` is {}.{}",
                            static_cast<double>(config_.timeout.count()) / 1000, transport_->last_words()),
                true});
    }
    if (!answer && answer.error().transient && std::exchange(may_repeat, false)) continue;
    if (!answer) return std::unexpected(answer.error());
    if (!*answer) return fault_as_error(answer->error());
    Json& result = **answer;
    if (text_at(result, "resultType") != "input_required") return std::move(result);
    round.params = request.params;
    round.params.update(TRY(input_for(result, cancel)));
  }
  return fail(Code::failed, "It asked for more input {} times in a row.", most_input_rounds);
}

// What a modern server wants added to the request when it comes again.
Result<Json> Connection::input_for(const Json& result, const Cancel& cancel) {
  Json input = Json::object();
  if (result.contains("requestState")) input["requestState"] = result["requestState"];
  for (const auto& [key, wanted] : members_of(at(result, "inputRequests"))) {
    const std::string& method = text_at(wanted, "method");
    if (method != "elicitation/create") {
      return fail(Code::unavailable, "It needs `{}`, which adze does not offer.", excerpt(method, 60));
    }
    input["inputResponses"][key] = elicit(host_, config_.name, at(wanted, "params"), cancel);
  }
  return input;
}

// Even a ping is answered on another thread, since over HTTP an answer is an exchange of its own.
rpc::Handling Connection::on_request(const rpc::Message& message) {
  return rpc::later([this, message](const Cancel& cancel) -> rpc::Answer {
    if (message.method == "ping") return Json::object();
    if (message.method == "elicitation/create") return ask_during_call(message.params, cancel);
    return rpc::refuse_method(message.method);
  });
}

// A legacy server does not say which call a question belongs to. So it stays open while any call does.
Json Connection::ask_during_call(const Json& params, const Cancel& cancel) {
  CancelScope scope(cancel);
  Lock lock(mutex_);
  if (waiting_.empty()) return {{"action", "cancel"}};
  const std::stop_callback withdraw(all_answered_.get_token(), [&scope] { scope.cancel(); });
  ++questions_open_;
  lock.unlock();
  const auto asked = Clock::now();
  Json answer = elicit(host_, config_.name, params, scope.token());
  const Lock answered(mutex_);
  --questions_open_;
  for (const auto& [id, waiting] : waiting_) {
    waiting->heard = Clock::now();
    waiting->at_last += waiting->heard - asked;
  }
  return answer;
}

void Connection::on_notification(const rpc::Message& message) {
  if (message.method == "notifications/tools/list_changed") ++tool_changes_;
  if (message.method == "notifications/cancelled") {
    peer_.cancel(at(message.params, "requestId"), rpc::Peer::Reply::dropped);
  }
  if (message.method != "notifications/progress") return;
  const Lock lock(mutex_);
  const auto found = waiting_.find(integer_at(message.params, "progressToken"));
  if (found == waiting_.end() || !found->second->request.on_progress) return;
  found->second->heard = Clock::now();
  found->second->request.on_progress(progress_line(message.params));
}

}  // namespace adze::mcp

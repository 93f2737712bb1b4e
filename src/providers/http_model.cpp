#include "providers/http_model.hpp"

#include <atomic>

#include "base/text.hpp"
#include "providers/constrained_call.hpp"
#include "providers/errors.hpp"
#include "providers/stream_decoder.hpp"

namespace adze {
namespace {

// 0 when the server does not say.
std::int64_t window_from_server(const Endpoint& endpoint, const Cancel& cancel) {
  const auto ask = [&](const std::string& url, const Json& body = {}) {
    return ask_server(endpoint, url, body, Millis(10'000), cancel).value_or(Json());
  };
  const std::string& base = endpoint.base_url;
  if (endpoint.provider.wire == Wire::messages) {
    return integer_at(ask(base + "/models/" + os::percent_encode(endpoint.model)), "max_input_tokens");
  }
  if (endpoint.provider.wire == Wire::ollama) {
    const Json info = at(ask(base + "/api/show", {{"model", endpoint.model}}), "model_info");
    return std::min(integer_at(info, text_at(info, "general.architecture") + ".context_length"), ollama_default_window);
  }
  const Json models = ask(base + "/models");
  for (const Json& model : list_at(models, "data")) {
    const std::int64_t window = integer_at(model, "max_model_len", integer_at(model, "context_length"));
    if (text_at(model, "id") == endpoint.model && window > 0) return window;
  }
  if (!base.ends_with("/v1")) return 0;
  return integer_at(at(ask(base.substr(0, base.size() - 3) + "/props"), "default_generation_settings"), "n_ctx");
}

class HttpModel final : public Model {
 public:
  explicit HttpModel(Endpoint endpoint)
      : endpoint_(std::move(endpoint)), protocol_(protocol_of(endpoint_.provider.wire)) {}

  std::string provider() const override { return std::string(endpoint_.provider.name); }
  std::string name() const override { return endpoint_.model; }

  std::int64_t window() const override {
    if (endpoint_.window > 0) return endpoint_.window;
    if (const std::int64_t told = told_window_; told > 0) return told;
    if (endpoint_.provider.wire == Wire::ollama) return ollama_default_window;
    return endpoint_.facts.window > 0 ? endpoint_.facts.window : default_window;
  }

  ModelResult<Reply> stream(const Request& request, const OnDelta& on_delta, const Cancel& cancel) override {
    const bool constrained = is_constrained(endpoint_, request);
    const OnDelta only_reasoning = [&](Delta kind, std::string_view text) {
      if (kind == Delta::reasoning) on_delta(kind, text);
    };
    auto reply = exchange(request, constrained ? only_reasoning : on_delta, cancel);
    if (!reply) return std::unexpected(explained(std::move(reply.error())));
    if (constrained) take_text_as_call(*reply);
    if (constrained && !reply->message.text.empty()) on_delta(Delta::text, reply->message.text);
    if (!reply->usage.cost_usd) reply->usage.cost_usd = cost_of(reply->usage, endpoint_.facts);
    return reply;
  }

 private:
  ModelResult<Reply> exchange(const Request& request, const OnDelta& on_delta, const Cancel& cancel) {
    const std::string body = protocol_.encode(endpoint_, request);
    if (body.size() > max_message_bytes) {
      return std::unexpected(ModelError{
          ModelError::Kind::overflow, "The request is larger than the limit of " + byte_size(max_message_bytes) + "."});
    }
    StreamDecoder decoder(protocol_, on_delta);
    std::optional<ModelError> broken;
    std::optional<os::HttpHead> refused;
    std::string refusal;
    Deadline deadline = after(endpoint_.stall);
    const auto on_data = [&](const os::HttpHead& head, std::string_view piece) -> Result<> {
      if (!head.ok()) {
        if (!refused) refused = head;
        refusal += piece;
        return refusal.size() > 65'536 ? Result<>(fail(Code::too_large, "")) : Result<>();
      }
      on_contact();
      const std::size_t before = decoder.progress();
      if (auto fed = decoder.feed(piece); !fed) broken = fed.error();
      if (decoder.progress() > before) deadline = after(endpoint_.stall);
      // Only the usage can still come; a server that holds the stream open must not hold up the turn.
      if (decoder.complete()) deadline = std::min(deadline, after(Millis(2000)));
      return broken ? Result<>(fail(Code::failed, "")) : Result<>();
    };
    const auto head = os::http_stream(post(request, body), {on_data, [&] { return deadline; }}, cancel);

    if (cancel.stop_requested()) return std::unexpected(ModelError{ModelError::Kind::cancelled, "Cancelled."});
    if (broken) return std::unexpected(*broken);
    if (head && !head->ok()) refused = *head;
    // The status holds though the words after it broke off.
    if (refused) return std::unexpected(error_of_response(*refused, refusal));
    if (head || decoder.complete()) return decoder.finish();
    return std::unexpected(transport_error(head.error(), Clock::now() >= deadline));
  }

  os::HttpRequest post(const Request& request, std::string_view body) const {
    constexpr std::array purposes = {"turn", "worker", "compaction", "review"};
    os::HttpHeaders headers = protocol_.headers(endpoint_);
    headers.emplace_back("Content-Type", "application/json");
    headers.emplace_back("X-Adze-Purpose", purposes[std::to_underlying(request.purpose)]);
    return {.method = "POST",
            .url = endpoint_.base_url + std::string(protocol_.path),
            .headers = std::move(headers),
            .body = body,
            .bypass_proxy = endpoint_.bypass_proxy};
  }

  ModelError transport_error(const Error& cause, bool stalled) const {
    ModelError error{cause.transient ? ModelError::Kind::retryable : ModelError::Kind::refused, cause.message};
    if (stalled) {
      error.message = fmt::format("The reply stalled for {} s (model.stall_seconds).",
                                  std::chrono::duration<double>(endpoint_.stall).count());
    } else if (!reached_) {
      // An address that has never answered is more likely wrong than busy, and the person should soon know.
      error.retry_after = Millis(250);
    }
    return error;
  }

  ModelError explained(ModelError error) const {
    if (endpoint_.key.size() >= 8) error.message = replace_all(error.message, endpoint_.key, "[the key]");
    // A base URL may hold a password.
    const std::string_view url = endpoint_.base_url;
    const std::string_view place = url.substr(url.contains('@') ? url.rfind('@') + 1 : 0);
    error.message = fmt::format("{} at {}: {}", endpoint_.provider.name, place, error.message);
    if (error.kind == ModelError::Kind::auth && !endpoint_.provider.key_variable.empty()) {
      error.message += fmt::format(" The key comes from {}, or else `adze auth set {}`.",
                                   endpoint_.provider.key_variable, endpoint_.provider.name);
    }
    return error;
  }

  // The window is asked for only once a reply is under way, so that the first request never waits for it.
  void on_contact() {
    if (reached_.exchange(true) || endpoint_.window > 0 || !endpoint_.provider.tells_window) return;
    asking_ = std::jthread([this](const Cancel& leaving) { told_window_ = window_from_server(endpoint_, leaving); });
  }

  const Endpoint endpoint_;
  const Protocol protocol_;
  std::atomic<bool> reached_ = false;
  std::atomic<std::int64_t> told_window_ = 0;
  std::jthread asking_;
};

}  // namespace

std::shared_ptr<Model> http_model(Endpoint endpoint) { return std::make_shared<HttpModel>(std::move(endpoint)); }

Result<Json> ask_server(const Endpoint& endpoint, const std::string& url, const Json& body, Millis timeout,
                        const Cancel& cancel) {
  const std::string text = body.is_null() ? "" : dump(body);
  os::HttpRequest request{.method = text.empty() ? "GET" : "POST",
                          .url = url,
                          .headers = protocol_of(endpoint.provider.wire).headers(endpoint),
                          .body = text,
                          .timeout = timeout,
                          .bypass_proxy = endpoint.bypass_proxy,
                          .aside = true};
  if (!text.empty()) request.headers.emplace_back("Content-Type", "application/json");
  const os::HttpResponse response = TRY(os::http_fetch(request, std::size_t{8} << 20, cancel));
  if (!response.ok()) return fail(Code::failed, "HTTP {}", response.status);
  return parse_json(response.body);
}

}  // namespace adze

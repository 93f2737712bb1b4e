#include "providers/http_model.hpp"

#include <atomic>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "providers/constrained_call.hpp"
#include "providers/errors.hpp"
#include "providers/listing.hpp"
#include "providers/remedies.hpp"
#include "providers/stream_decoder.hpp"

namespace adze {
namespace {

// One request in the form that an endpoint gives it.
struct Attempt {
  Attempt(Endpoint its_endpoint, const Protocol& protocol, const Request& request)
      : endpoint(std::move(its_endpoint)), body(protocol.encode(endpoint, request)) {
    url = endpoint.base_url + std::string(protocol.path);
    if (endpoint.has(Quirk::model_in_path)) {
      url = fmt::format("{}/publishers/anthropic/models/{}:{}", endpoint.base_url,
                        os::percent_encode(endpoint.model, "@"),
                        endpoint.has(Quirk::no_stream) ? "rawPredict" : "streamRawPredict");
    }
  }

  std::string fingerprint() const { return url + content_hash(body) + dump(endpoint.provider.headers); }

  Endpoint endpoint;
  std::string body;
  std::string url;
  std::string secret;  // that it was signed with
};

class HttpModel final : public Model {
 public:
  explicit HttpModel(Endpoint endpoint)
      : given_(std::move(endpoint)), protocol_(protocol_of(given_.provider.wire)), learned_(given_) {}

  std::string provider() const override { return given_.provider.name; }
  std::string name() const override { return given_.model; }

  std::int64_t window() const override {
    if (given_.window > 0) return given_.window;
    const Lock lock(mutex_);
    if (told_.window() > 0) return told_.window();
    if (given_.provider.wire == Wire::ollama) return ollama_default_window;
    return learned_.facts.window() > 0 ? learned_.facts.window() : default_window;
  }

  ModelResult<Reply> stream(const Request& request, const OnDelta& on_delta, const Cancel& cancel) override {
    const bool constrained = is_constrained(given_, request);
    const OnDelta only_reasoning = [&](Delta kind, std::string_view text) {
      if (kind == Delta::reasoning) on_delta(kind, text);
    };
    auto reply = exchange_with_remedies(request, constrained ? only_reasoning : on_delta, cancel);
    Usage& usage = reply ? reply->usage : reply.error().usage;
    if (!usage.cost_usd && (reply || usage.input_tokens + usage.output_tokens > 0))
      usage.cost_usd = current().facts.cost_of(usage);
    if (reply && constrained) take_text_as_call(*reply);
    if (reply && constrained && !reply->message.text.empty()) on_delta(Delta::text, reply->message.text);
    return reply;
  }

 private:
  Endpoint current() const {
    const Lock lock(mutex_);
    Endpoint endpoint = learned_;
    endpoint.facts = endpoint.facts.under(told_).under(endpoint.users_facts);
    endpoint.effort = nearest_effort(endpoint.effort, endpoint.facts.efforts());
    return endpoint;
  }

  // A change to the request's form is kept only once a request has succeeded with it.
  ModelResult<Reply> exchange_with_remedies(const Request& request, const OnDelta& on_delta, const Cancel& cancel) {
    constexpr std::size_t most_forms = 8;
    bool shown = false;
    const OnDelta watched = [&](Delta kind, std::string_view text) {
      shown = true;
      on_delta(kind, text);
    };
    Attempt attempt(current(), protocol_, request);
    std::set<std::string> tried;
    for (bool renewed = false;;) {
      auto reply = exchange(attempt, request, watched, cancel);
      if (reply) {
        reply->remark = keep(attempt.endpoint, !tried.empty());
        return reply;
      }
      const ModelError& error = reply.error();
      if (error.kind == ModelError::Kind::auth && !shown && !attempt.secret.empty() && !std::exchange(renewed, true) &&
          given_.credentials->forget(attempt.secret))
        continue;
      if (!error.remedies.empty()) tried.insert(attempt.fingerprint());
      const auto helps = [&](const std::string& remedy) {
        Attempt other(with_remedy(attempt.endpoint, remedy, error.message), protocol_, request);
        if (tried.contains(other.fingerprint())) return false;
        attempt = std::move(other);
        return true;
      };
      if (shown || tried.size() > most_forms || std::ranges::none_of(error.remedies, helps))
        return std::unexpected(explained(error, attempt));
    }
  }

  // Gives what the person should hear of it, once.
  std::string keep(const Endpoint& used, bool mended) {
    const Lock lock(mutex_);
    const bool other_effort = used.effort != learned_.effort;
    if (mended || other_effort) {
      ModelFacts facts = std::move(learned_.facts);
      learned_ = used;
      learned_.facts = std::move(facts);
    }
    if (!other_effort) return "";
    return fmt::format("{} does not take the effort `{}`, so it gets {}.", used.model, given_.effort,
                       used.effort.empty() ? "none" : fmt::format("`{}`", used.effort));
  }

  ModelResult<Reply> exchange(Attempt& attempt, const Request& request, const OnDelta& on_delta, const Cancel& cancel) {
    if (attempt.body.size() > max_message_bytes) {
      return std::unexpected(ModelError{ModelError::Kind::too_large, "The request is larger than the limit of " +
                                                                         byte_size(max_message_bytes) + "."});
    }
    constexpr std::array purposes = {"turn", "worker", "compaction", "review"};
    os::HttpRequest post = attempt.endpoint.request_to(attempt.url, attempt.body);
    post.headers.emplace_back("X-Adze-Purpose", purposes[std::to_underlying(request.purpose)]);
    if (given_.has(Quirk::session_header) && !request.session_id.empty())
      post.headers.emplace_back("X-Session-Id", request.session_id);
    const auto secret = given_.credentials->sign(post, cancel);
    attempt.secret = secret.value_or("");

    StreamDecoder decoder(protocol_, on_delta);
    auto reply = secret ? receive(post, attempt.endpoint, decoder, cancel)
                        : std::unexpected(ModelError{ModelError::Kind::auth, secret.error().message});
    if (cancel.stop_requested()) reply = std::unexpected(ModelError{ModelError::Kind::cancelled, "Cancelled."});
    if (!reply) reply.error().usage = decoder.builder().usage();
    // A deployment or an alias tells nothing of its price, but the reply names the model behind it.
    const std::string& served = decoder.builder().served_model();
    const Lock lock(mutex_);
    if (!served.empty() && served != given_.model && learned_.facts.json().empty() && !given_.has(Quirk::schema_output))
      learned_.facts = ModelFacts::of(given_.provider.name, served);
    return reply;
  }

  ModelResult<Reply> receive(const os::HttpRequest& post, const Endpoint& endpoint, StreamDecoder& decoder,
                             const Cancel& cancel) {
    std::optional<ModelError> broken;
    std::optional<os::HttpHead> refused;
    std::string refusal;
    Deadline silence_end = after(endpoint.has(Quirk::no_stream) ? endpoint.stall : endpoint.silence);
    Deadline stall_end = after(endpoint.stall);
    const auto on_data = [&](const os::HttpHead& head, std::string_view piece) -> Result<> {
      if (!head.ok()) {
        if (!refused) refused = head;
        refusal += piece;
        return refusal.size() > 65'536 ? Result<>(fail(Code::too_large, "")) : Result<>();
      }
      on_contact(endpoint);
      const std::size_t before = decoder.builder().progress();
      if (auto fed = decoder.feed(piece); !fed) broken = fed.error();
      silence_end = after(endpoint.silence);
      if (decoder.builder().progress() > before) stall_end = after(endpoint.stall);
      // Only the usage can still come; a server that holds the stream open must not hold up the turn.
      if (decoder.builder().complete()) stall_end = std::min(stall_end, after(Millis(2000)));
      return broken ? Result<>(fail(Code::failed, "")) : Result<>();
    };
    const auto head = os::http_stream(post, {on_data, [&] { return std::min(silence_end, stall_end); }}, cancel);
    if (broken) return std::unexpected(*broken);
    if (head && !head->ok()) refused = *head;
    // The status holds though the words after it broke off.
    if (refused) return std::unexpected(error_of_response(*refused, refusal));
    if (head || decoder.builder().complete()) return decoder.finish();

    ModelError error{head.error().transient ? ModelError::Kind::retryable : ModelError::Kind::refused,
                     head.error().message};
    if (Clock::now() >= std::min(silence_end, stall_end)) {
      const std::chrono::duration<double> waited = silence_end < stall_end ? endpoint.silence : endpoint.stall;
      error.message = fmt::format("The reply stalled for {} s (model.stall_seconds).", waited.count());
    } else if (!reached_) {
      // An address that has never answered is more likely wrong than busy, and the person should soon know.
      error.retry_after = Millis(250);
      error.message += fmt::format(". Check {}.", address_settings());
    }
    return std::unexpected(error);
  }

  std::string address_settings() const {
    const ProviderRow& row = given_.provider;
    const char* cloud = row.name == "bedrock"  ? "AWS_REGION"
                        : row.name == "vertex" ? "GOOGLE_CLOUD_LOCATION"
                        : row.name == "azure"  ? "AZURE_OPENAI_ENDPOINT"
                                               : row.gateway_variable.c_str();
    return fmt::format("{}{}--base-url or providers.{}.base_url", cloud, *cloud == '\0' ? "" : ", ", row.name);
  }

  ModelError explained(ModelError error, const Attempt& attempt) const {
    if (error.kind == ModelError::Kind::cancelled) return error;
    if (attempt.secret.size() >= 8) error.message = replace_all(error.message, attempt.secret, "[the key]");
    const bool wrong_path = error.kind == ModelError::Kind::refused && error.message.starts_with("HTTP 404");
    // A base URL may hold a password.
    const std::string_view url = given_.base_url;
    error.message = fmt::format("{} at {}: {}", given_.provider.name, url.substr(url.rfind('@') + 1), error.message);
    if (error.kind == ModelError::Kind::auth) error.message += " " + given_.credentials->origin();
    if (error.kind == ModelError::Kind::gone) error.message += " `adze models` lists the names that --model takes.";
    if (wrong_path) error.message += fmt::format(" Check {}.", address_settings());
    return error;
  }

  // The server is asked for its facts only once a reply is under way, so that the first request never waits for them.
  void on_contact(const Endpoint& endpoint) {
    if (reached_.exchange(true) || given_.has(Quirk::no_listing) || given_.has(Quirk::lists_no_limits)) return;
    if (given_.window > 0 &&
        (given_.provider.wire != Wire::messages || given_.max_output > 0 || given_.facts.max_output() > 0))
      return;
    asking_ = std::jthread([this, endpoint](const Cancel& leaving) {
      ModelFacts told = facts_from_server(endpoint, leaving);
      const Lock lock(mutex_);
      told_ = std::move(told);
    });
  }

  const Endpoint given_;
  const Protocol protocol_;
  std::atomic<bool> reached_ = false;
  mutable Mutex mutex_;
  Endpoint learned_ GUARDED_BY(mutex_);
  ModelFacts told_ GUARDED_BY(mutex_);
  std::jthread asking_;
};

}  // namespace

std::shared_ptr<Model> http_model(Endpoint endpoint) { return std::make_shared<HttpModel>(std::move(endpoint)); }

}  // namespace adze

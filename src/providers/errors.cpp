#include "providers/errors.hpp"

#include <algorithm>
#include <charconv>
#include "base/text.hpp"

namespace adze {
namespace {

using ErrorKind = ModelError::Kind;

// Providers agree on little but that their codes and words stand somewhere in the body, so all of it is searched.
ErrorKind kind_of(int status, const std::string& body) {
  const auto has = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(signs, [&](std::string_view sign) { return body.contains(sign); });
  };
  if (status == 402 || has({"insufficient_quota", "credit_balance_exhausted", "credit balance is too low",
                            "spend_limit_", "usage_limit_exceeded", "\"quota_exceeded\"", "perday"})) {
    return ErrorKind::quota;
  }
  if (status == 401 || status == 403 || has({"authentication_error", "invalid_api_key"})) return ErrorKind::auth;
  const bool blames_request = status >= 400 && status < 500;
  if (status == 429 || (!blames_request && has({"rate_limit", "slow_down"})) || (status == 0 && has({"rate limit"})))
    return ErrorKind::throttled;
  if (has({"context_length_exceeded", "exceeds the context window", "prompt is too long", "maximum context length",
           "exceed_context_size", "exceeds the available context", "longer than the context length",
           "exceeds the context length"}) ||
      (has({"input token count"}) && has({"exceeds the maximum"})) || status == 413) {
    return ErrorKind::overflow;
  }
  // Groq blames the request when the model wrote a call that does not parse. Another try may well do.
  if (has({"tool_use_failed", "output_parse_failed"})) return ErrorKind::retryable;
  // llama.cpp answers 500 where its model cannot see.
  if (has({"image input is not supported"})) return ErrorKind::bad_image;
  if (status == 408 || status == 409 || status >= 500) return ErrorKind::retryable;
  if (has({"signature", "bound to a different conversation", "encrypted content", "encrypted_content", "`thinking`",
           "redacted_thinking", "reasoning"})) {
    return ErrorKind::bad_reasoning;
  }
  if (has({"image", "multimodal"})) return ErrorKind::bad_image;
  // In a stream the request was accepted already, so an error that does not blame it is the server's.
  return status == 0 && !has({"invalid_request", "invalid_prompt", "_policy"}) ? ErrorKind::retryable
                                                                               : ErrorKind::refused;
}

std::string words_of(const Json& error) {
  std::string words = error.is_string() ? text_of(error) : text_at(error, "message");
  if (const std::string& raw = text_at(at(error, "metadata"), "raw"); !raw.empty()) words += " " + raw;
  return excerpt(words.empty() ? dump(error) : words, 1000);
}

// "Please try again in 1.5s" or "in 250ms"
std::optional<Millis> delay_in_words(std::string_view words) {
  constexpr std::string_view lead = "try again in ";
  const std::size_t at = words.find(lead);
  if (at == std::string_view::npos) return std::nullopt;
  double amount = 0;
  const auto [end, error] =
      std::from_chars(words.begin() + at + lead.size(), words.end(), amount, std::chars_format::fixed);
  const std::string_view unit = trim({end, words.end()});
  if (error != std::errc() || !std::isfinite(amount) || !(unit.starts_with('s') || unit.starts_with("ms")))
    return std::nullopt;
  return from_seconds(unit.starts_with("ms") ? amount / 1000 : amount);
}

std::optional<Millis> delay_in_headers(const os::HttpHead& head) {
  if (const auto millis = parse_number(head.header("retry-after-ms"))) return from_seconds(*millis / 1000);
  const std::string after(head.header("retry-after"));
  if (const auto seconds = parse_number(after)) return from_seconds(*seconds);
  return after.empty() ? std::nullopt : os::time_until_http_date(after);
}

}  // namespace

ModelError error_of_response(const os::HttpHead& head, std::string_view body) {
  const Json parsed = parse_json(body).value_or(Json());
  const Json& outer = parsed.is_array() ? at(parsed, 0) : parsed;  // Gemini sends a list
  const std::string words =
      outer.is_null() ? excerpt(body, 300) : words_of(outer.contains("error") ? outer["error"] : outer);
  ModelError error{kind_of(head.status, ascii_lower(body)),
                   fmt::format("HTTP {}{}{}", head.status, words.empty() ? "" : ": ", words), delay_in_headers(head)};
  if (!error.retry_after) error.retry_after = delay_in_words(words);
  if (!head.header("location").empty())
    error.message += fmt::format(" (it points to {})", excerpt(head.header("location"), 200));

  const bool passing = error.kind == ErrorKind::retryable || error.kind == ErrorKind::throttled;
  if (head.header("x-should-retry") == "false" && passing) error.kind = ErrorKind::refused;
  if (head.header("x-should-retry") == "true" && error.kind == ErrorKind::refused) error.kind = ErrorKind::retryable;
  return error;
}

ModelError error_of_event(const Json& error) {
  const std::int64_t code = integer_at(error, "code");  // some servers put the status here
  const std::string words = words_of(error);
  return {kind_of(code >= 400 && code < 600 ? static_cast<int>(code) : 0, ascii_lower(dump(error))), words,
          delay_in_words(words)};
}

}  // namespace adze

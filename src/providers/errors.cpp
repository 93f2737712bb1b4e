#include "providers/errors.hpp"

#include <re2/re2.h>
#include <algorithm>
#include "base/embedded.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

using ErrorKind = ModelError::Kind;

ModelError meaning_of(int status, const std::string& body) {
  constexpr auto kind_names =
      std::to_array<std::string_view>({"retryable", "throttled", "overloaded", "overflow", "too_large", "gone",
                                       "declined", "auth", "quota", "bad_image", "bad_reasoning", "refused"});
  static_assert(kind_names.size() == std::to_underlying(ErrorKind::cancelled));
  const std::string lower = ascii_lower(head_of(body, 16'384));
  ModelError error;
  for (const std::string_view line : split_lines(embedded("providers/refusals.txt"))) {
    const auto cells = split(line, ';');
    if (line.starts_with('#') || cells.size() != 4 || !RE2::FullMatch(std::to_string(status), RE2(trim(cells[0]))) ||
        !RE2::PartialMatch(lower, RE2(trim(cells[1]), RE2::Latin1)))
      continue;
    const std::string_view meaning = trim(cells[2]);
    if (meaning.starts_with("try ")) {
      error.remedies.emplace_back(meaning.substr(4));
      continue;
    }
    error.kind = static_cast<ErrorKind>(std::ranges::find(kind_names, meaning) - kind_names.begin());
    break;
  }
  return error;
}

std::string words_of(const Json& error) {
  std::string words = error.is_string() ? text_of(error) : text_at(error, "message");
  if (const std::string& raw = text_at(at(error, "metadata"), "raw"); !raw.empty()) words += " " + raw;
  return excerpt(words.empty() ? dump(error) : words, 1000);
}

// "Please try again in 1m2.5s", "retry after 20 seconds", or Google's `"retryDelay": "41s"`.
std::optional<Millis> delay_in_body(std::string_view body) {
  static const RE2 lead(R"((?i)(?:(?:try again|retry) (?:in|after)|retry_?delay\W+|please wait)\s*(\d.{0,40}))",
                        RE2::Latin1);
  static const RE2 part(R"((?i)\s*(\d+(?:\.\d+)?)\s*(ms|milli[a-z]*|h[a-z]*|m[a-z]*|s[a-z]*))");
  re2::StringPiece rest;
  if (!RE2::PartialMatch(head_of(body, 16'384), lead, &rest)) return std::nullopt;
  std::optional<double> seconds;
  double amount = 0;
  for (std::string unit; RE2::Consume(&rest, part, &amount, &unit);) {
    unit = ascii_lower(unit);
    const double size = unit == "ms" || unit.starts_with("milli") ? 0.001
                        : unit[0] == 'h'                          ? 3600
                        : unit[0] == 'm'                          ? 60
                                                                  : 1;
    seconds = seconds.value_or(0) + amount * size;
  }
  return seconds ? std::optional(from_seconds(*seconds)) : std::nullopt;
}

}  // namespace

ModelError error_of_response(const os::HttpHead& head, std::string_view body) {
  const Json parsed = parse_json(body).value_or(Json());
  const Json& outer = parsed.is_array() ? at(parsed, 0) : parsed;  // Gemini sends a list
  const std::string words =
      outer.is_null() ? excerpt(body, 300) : words_of(outer.contains("error") ? outer["error"] : outer);
  ModelError error = meaning_of(head.status, std::string(body));
  error.message = fmt::format("HTTP {}{}{}", head.status, words.empty() ? "" : ": ", words);
  error.retry_after = head.retry_after();
  if (!error.retry_after) error.retry_after = delay_in_body(body);
  if (!head.header("location").empty())
    error.message += fmt::format(" (it points to {})", excerpt(head.header("location"), 200));

  if (head.header("x-should-retry") == "false" && error.may_pass()) error.kind = ErrorKind::refused;
  if (head.header("x-should-retry") == "true" && error.kind == ErrorKind::refused) error.kind = ErrorKind::retryable;
  return error;
}

ModelError error_of_event(const Json& error) {
  const std::int64_t code = integer_at(error, "code");  // some servers put the status here
  const std::string body = dump(error);
  ModelError meaning = meaning_of(code >= 400 && code < 600 ? static_cast<int>(code) : 0, body);
  meaning.message = words_of(error);
  meaning.retry_after = delay_in_body(body);
  return meaning;
}

}  // namespace adze

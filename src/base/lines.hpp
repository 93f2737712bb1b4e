// Cuts a stream that arrives in pieces into lines.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace adze {

// The fields of server-sent events, a line at a time. Its owner takes `type` and `data` at each blank line.
struct EventFields {
  // False for a line that is neither a field nor a comment.
  bool take(std::string_view line);

  std::string type;
  std::string data;
  std::string id;
  std::optional<std::int64_t> retry;
};

class LineSplitter {
 public:
  using OnLine = std::function<Result<>(std::string_view)>;

  // In server-sent events a CR alone ends a line too.
  enum class LoneReturn : std::uint8_t { is_text, ends_line };

  explicit LineSplitter(std::size_t max_line_bytes, LoneReturn lone_return = LoneReturn::is_text)
      : limit_(max_line_bytes), lone_return_(lone_return) {}

  // Lines come without LF or CRLF. Stops at the first error of `on_line`, or with `too_large` at a line past the limit.
  Result<> feed(std::string_view piece, const OnLine& on_line);
  // Hands over a last line that has no ending.
  Result<> finish(const OnLine& on_line);

 private:
  std::size_t limit_;
  LoneReturn lone_return_;
  bool after_return_ = false;
  std::string partial_;
};

}  // namespace adze

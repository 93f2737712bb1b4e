#include "base/lines.hpp"

#include "base/text.hpp"

namespace adze {

bool EventFields::take(std::string_view line) {
  const std::string_view field = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(field.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);
  if (field == "data") {
    data.append(value).append("\n");
  } else if (field == "event") {
    type = trim(value);
  } else if (field == "id") {
    if (!value.contains('\0')) id = value;
  } else if (field == "retry") {
    if (const auto delay = parse_integer(value)) retry = delay;
  } else {
    return field.empty();
  }
  return true;
}

Result<> LineSplitter::feed(std::string_view piece, const OnLine& on_line) {
  while (!piece.empty()) {
    if (std::exchange(after_return_, false) && piece.starts_with('\n')) piece.remove_prefix(1);
    const std::size_t end = lone_return_ == LoneReturn::ends_line ? piece.find_first_of("\r\n") : piece.find('\n');
    const std::string_view part = piece.substr(0, end);
    if (partial_.size() + part.size() > limit_) {
      partial_ = std::string();
      return fail(Code::too_large, "A line is longer than the limit of {}.", byte_size(limit_));
    }
    partial_ += part;
    if (end == std::string_view::npos) break;
    after_return_ = piece[end] == '\r';
    piece.remove_prefix(end + 1);
    if (partial_.ends_with('\r')) partial_.pop_back();
    TRY(on_line(std::exchange(partial_, {})));
  }
  return {};
}

Result<> LineSplitter::finish(const OnLine& on_line) { return partial_.empty() ? Result<>() : feed("\n", on_line); }

}  // namespace adze

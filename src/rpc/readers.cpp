#include "rpc/readers.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace adze::rpc {

void LineReader::feed(std::string_view piece) {
  while (!piece.empty()) {
    const std::string_view part = piece.substr(0, std::min(piece.find('\n'), piece.size() - 1) + 1);
    piece.remove_prefix(part.size());
    const auto fed = skipping_ ? Result<>() : lines_.feed(part, std::bind_front(&LineReader::take_line, this));
    if (!fed) on_line_(std::unexpected(fed.error()));
    skipping_ = (skipping_ || !fed) && !part.ends_with('\n');
  }
}

void LineReader::finish() { (void)lines_.finish(std::bind_front(&LineReader::take_line, this)); }

Result<> LineReader::take_line(std::string_view line) {
  if (blank_ == Blank::handed_over || !trim(without_mark(line)).empty()) on_line_(line);
  return {};
}

Result<> FrameReader::feed(std::string_view piece) {
  constexpr std::size_t longest_header = 8192;
  while (!piece.empty()) {
    const std::size_t size = in_body_ ? *length_ - held_.size() : std::min(piece.find('\n'), piece.size()) + 1;
    held_ += piece.substr(0, size);
    piece.remove_prefix(std::min(size, piece.size()));
    if (!in_body_ && held_.size() > longest_header)
      return fail(Code::failed, "It does not speak the language server protocol.");
    if (!in_body_ && held_.ends_with('\n')) TRY(take_header());
    if (!in_body_ || held_.size() < *length_) continue;
    in_body_ = false;
    length_.reset();
    on_message_(std::exchange(held_, {}));
  }
  return {};
}

// Other lines are passed over, since some servers print a greeting by mistake.
Result<> FrameReader::take_header() {
  constexpr std::string_view name = "content-length:";
  const std::string line = ascii_lower(trim(std::exchange(held_, {})));
  in_body_ = line.empty() && length_;
  if (!line.starts_with(name)) return {};
  const auto length = parse_integer(trim(std::string_view(line).substr(name.size())));
  if (!length || *length < 0) return fail(Code::failed, "It sent a broken header: {}", excerpt(line, 80));
  if (std::cmp_greater(*length, max_message_bytes))
    return fail(Code::too_large, "A message is larger than the limit of {}.", byte_size(max_message_bytes));
  length_ = *length;
  return {};
}

Result<> EventReader::feed(std::string_view piece) {
  return lines_.feed(piece, std::bind_front(&EventReader::take_line, this));
}

void EventReader::restart() {
  lines_ = LineSplitter(limit_, LineSplitter::LoneReturn::ends_line);
  event_ = {.id = last_id_, .retry = event_.retry};
}

Result<> EventReader::take_line(std::string_view line) {
  line = without_mark(line);
  event_.take(line);
  if (event_.data.size() > limit_ + 1)
    return fail(Code::too_large, "An event is larger than the limit of {}.", byte_size(limit_));
  if (!line.empty()) return {};
  last_id_ = event_.id;
  const std::string type = std::exchange(event_.type, {});
  const std::string data = std::exchange(event_.data, {});
  if ((type.empty() || type == "message") && !trim(data).empty()) on_data_(data);
  return {};
}

}  // namespace adze::rpc

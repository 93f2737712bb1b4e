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
  type_.clear();
  data_.clear();
  id_ = last_id_;
}

Result<> EventReader::take_line(std::string_view line) {
  line = without_mark(line);
  if (line.empty()) {
    last_id_ = id_;
    const std::string type = std::exchange(type_, {});
    const std::string data = std::exchange(data_, {});
    if ((type.empty() || type == "message") && !trim(data).empty()) on_data_(data);
    return {};
  }
  const std::string_view field = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(field.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);
  if (field == "data") {
    if (data_.size() + value.size() > limit_) {
      return fail(Code::too_large, "An event is larger than the limit of {}.", byte_size(limit_));
    }
    data_.append(value).append("\n");
  } else if (field == "event") {
    type_ = value;
  } else if (field == "id" && !value.contains('\0')) {
    id_ = value;
  } else if (const auto delay = parse_integer(value); field == "retry" && delay) {
    retry_ = Millis(std::clamp<std::int64_t>(*delay, 50, 3'600'000));
  }
  return {};
}

}  // namespace adze::rpc

#include "providers/stream_decoder.hpp"

#include "base/text.hpp"
#include "providers/errors.hpp"

namespace adze {

ModelResult<> StreamDecoder::feed(std::string_view piece) {
  return explained(lines_.feed(piece, [this](std::string_view line) { return take_line(line); }));
}

ModelResult<Reply> StreamDecoder::finish() {
  // The last event may lack its blank line. If it is cut short, the builder says so.
  auto last = explained(lines_.finish([this](std::string_view line) { return take_line(line); }));
  if (last) last = take_event();
  if (!last && !builder_->complete()) return std::unexpected(last.error());
  if (any_event_ || trim(stray_).size() < std::string_view("event:").size()) return builder_->finish();

  return take_whole();
}

ModelResult<Reply> StreamDecoder::take_whole() {
  const Json whole = parse_json(to_utf8(stray_)).value_or(Json());
  if (const Json& error = at(whole, "error"); !error.empty()) return std::unexpected(error_of_event(error));
  TRY(builder_->take_whole(whole));
  if (builder_->complete()) return builder_->finish();
  return std::unexpected(
      ModelError{.message = "The answer is no reply of a model; check the base URL. It begins: " + excerpt(stray_, 200),
                 .remedies = {"add_v1"}});
}

Result<> StreamDecoder::take_line(std::string_view line) {
  line = without_mark(line);
  const bool whole_event = !event_stream_ && line.starts_with('{');
  if (whole_event) {
    event_.data = line;
  } else if (!event_stream_ || !event_.take(line)) {
    if (stray_.size() < 4096 || stray_.starts_with('{')) stray_ += line;
  }
  if (line.empty() || whole_event) {
    if (auto taken = take_event(); !taken) error_ = taken.error();
  }
  if (error_) return fail(Code::failed, "{}", error_->message);
  if (std::max({event_.data.size(), stray_.size(), builder_->progress()}) > max_message_bytes)
    return fail(Code::too_large, "");
  return {};
}

ModelResult<> StreamDecoder::take_event() {
  const std::string data = to_utf8(std::exchange(event_.data, {}));
  const bool named_error = std::exchange(event_.type, {}) == "error";
  if (trim(data) == "[DONE]") builder_->take_done();
  if (trim(data).empty() || trim(data) == "[DONE]") return {};
  any_event_ = true;
  auto event = parse_json(data);
  if (!event && event.error().code == Code::too_large) {
    return std::unexpected(
        ModelError{ModelError::Kind::refused, fmt::format("The reply is too large: {}.", event.error().message)});
  }
  // Words may lose a character, but a call is never repaired.
  if (!event && !data.contains("arguments") && !data.contains("partial_json")) event = parse_json(mended_json(data));
  if (!event && named_error) return std::unexpected(error_of_event(trim(data)));
  if (!event)
    return std::unexpected(
        ModelError{ModelError::Kind::retryable, "An event of the stream is not JSON: " + excerpt(data, 200)});
  if (const Json& error = at(*event, "error"); !error.empty()) {
    if (event->contains("usage")) (void)builder_->take({{"usage", at(*event, "usage")}});  // it is billed
    return std::unexpected(error_of_event(error));
  }
  if (named_error || text_at(*event, "object") == "error") return std::unexpected(error_of_event(*event));
  return builder_->take(*event);
}

ModelResult<> StreamDecoder::explained(const Result<>& result) const {
  if (result) return {};
  return std::unexpected(
      error_.value_or(ModelError{ModelError::Kind::refused, fmt::format("The reply is larger than the limit of {}.",
                                                                        byte_size(max_message_bytes))}));
}

}  // namespace adze

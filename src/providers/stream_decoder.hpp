// From the bytes of a streamed response, in pieces of any size, to a reply.
#pragma once

#include "base/lines.hpp"
#include "providers/protocol.hpp"

namespace adze {

class StreamDecoder {
 public:
  StreamDecoder(const Protocol& protocol, const OnDelta& on_delta)
      : event_stream_(protocol.event_stream), builder_(protocol.builder(on_delta)) {}

  ModelResult<> feed(std::string_view piece);
  ModelResult<Reply> finish();

  const ReplyBuilder& builder() const { return *builder_; }

 private:
  Result<> take_line(std::string_view line);
  ModelResult<> take_event();
  ModelResult<Reply> take_whole();
  ModelResult<> explained(const Result<>& result) const;

  bool event_stream_;
  std::unique_ptr<ReplyBuilder> builder_;
  LineSplitter lines_{max_message_bytes, LineSplitter::LoneReturn::ends_line};
  EventFields event_;
  std::string stray_;  // what was no part of any event: all of it where it may be a whole reply, else its start
  bool any_event_ = false;
  std::optional<ModelError> error_;
};

}  // namespace adze

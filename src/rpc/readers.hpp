// From a stream's bytes, in pieces of any size, to the texts of its messages.
#pragma once

#include "base/cancel.hpp"
#include "base/json.hpp"
#include "base/lines.hpp"

namespace adze::rpc {

// A message to a line.
class LineReader {
 public:
  // A line past the limit comes as one `too_large`, as soon as that is known, and reading goes on after it.
  using OnLine = std::function<void(const Result<std::string_view>&)>;

  enum class Blank : std::uint8_t { passed_over, handed_over };

  explicit LineReader(OnLine on_line, std::size_t limit = max_message_bytes, Blank blank = Blank::passed_over)
      : on_line_(std::move(on_line)), lines_(limit), blank_(blank) {}

  void feed(std::string_view piece);
  // Hands over a last line that has no ending.
  void finish();

 private:
  Result<> take_line(std::string_view line);

  OnLine on_line_;
  LineSplitter lines_;
  Blank blank_;
  bool skipping_ = false;
};

// A message after a `Content-Length` header, as language servers send them.
class FrameReader {
 public:
  using OnMessage = std::function<void(std::string_view)>;
  explicit FrameReader(OnMessage on_message) : on_message_(std::move(on_message)) {}
  // After a failure there is no telling where the next message starts.
  Result<> feed(std::string_view piece);

 private:
  Result<> take_header();

  OnMessage on_message_;
  std::string held_;  // of a header line, or of the body
  std::optional<std::size_t> length_;
  bool in_body_ = false;
};

// Server-sent events. Only those of the type `message` that hold data are handed over.
class EventReader {
 public:
  using OnData = std::function<void(std::string_view)>;

  explicit EventReader(OnData on_data, std::size_t limit = max_message_bytes)
      : on_data_(std::move(on_data)), limit_(limit), lines_(limit, LineSplitter::LoneReturn::ends_line) {}

  // Fails with `too_large` alone.
  Result<> feed(std::string_view piece);
  // For a stream that goes on where this one broke: what is unfinished is dropped.
  void restart();

  const std::string& last_id() const { return last_id_; }
  // How long the server wants a client to wait before it connects again.
  Millis retry() const { return Millis(std::clamp<std::int64_t>(event_.retry.value_or(1000), 50, 3'600'000)); }

 private:
  Result<> take_line(std::string_view line);

  OnData on_data_;
  std::size_t limit_;
  LineSplitter lines_;
  EventFields event_;
  std::string last_id_;  // of a whole event
};

}  // namespace adze::rpc

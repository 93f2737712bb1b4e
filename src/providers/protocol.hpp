// What differs between wire protocols: how a request is written, and how a stream's events become a reply.
#pragma once

#include "core/model.hpp"
#include "os/http.hpp"
#include "providers/endpoint.hpp"
#include "providers/stop_reasons.hpp"
#include "providers/think_tags.hpp"

namespace adze {

// Builds one reply from the events of its stream.
class ReplyBuilder {
 public:
  explicit ReplyBuilder(const OnDelta& on_delta) : on_delta_(on_delta) {}
  virtual ~ReplyBuilder() = default;

  virtual ModelResult<> take(const Json& event) = 0;
  // The stream says `[DONE]`.
  virtual void take_done() {}
  // For a server that does not stream.
  virtual ModelResult<> take_whole(const Json& reply) = 0;
  // Fails when the stream ended before the reply did.
  ModelResult<Reply> finish();

  bool complete() const { return complete_; }
  // As far as the server has told it, also of a reply that failed.
  Usage usage() const;
  // The name that the server gives the model, which for an alias or a deployment is the true one.
  const std::string& served_model() const { return served_model_; }
  // Grows with each event that adds to the reply, and never with a keep-alive.
  std::size_t progress() const { return progress_; }

 protected:
  // Completes `reply_` from what was gathered on the way.
  virtual void settle() {}
  void add_text(std::string_view text);
  void add_reasoning(std::string_view text);
  // An empty reason says nothing.
  ModelResult<> take_stop(std::string_view reason);
  bool had_text() const { return had_text_; }
  // All that a builder keeps must be counted by one of these, or the limit on a reply would not bound its memory.
  void advance(std::size_t bytes) { progress_ += bytes; }
  std::string kept(std::string text) {
    advance(text.size());
    return text;
  }
  // About the memory that `value` takes, which for small values is many times their text.
  static std::size_t bytes_of(const Json& value);

  Reply reply_;
  bool complete_ = false;
  std::string served_model_;

 private:
  void keep(Delta kind, std::string_view text);

  const OnDelta& on_delta_;
  const OnDelta keep_ = std::bind_front(&ReplyBuilder::keep, this);
  ThinkTags think_tags_;
  Stop stop_ = Stop::clean;
  bool had_text_ = false;
  std::size_t progress_ = 0;
};

struct Protocol {
  std::string_view path;
  bool event_stream = true;  // else a JSON value a line

  std::string (*encode)(const Endpoint&, const Request&);
  std::unique_ptr<ReplyBuilder> (*builder)(const OnDelta&);
};

Protocol chat_protocol();
Protocol responses_protocol();
Protocol messages_protocol();
Protocol ollama_protocol();
Protocol protocol_of(Wire wire);

// For the encoders, which write text rather than build a tree, so that schemas and arguments keep their order:

// A JSON array, written an item at a time.
class JsonList {
 public:
  void add_text(std::string_view json) { text_.append(text_.size() > 1 ? "," : "").append(json); }
  void add(const Json& value) { add_text(dump(value)); }
  bool empty() const { return text_.size() == 1; }
  std::string take() { return std::move(text_ += ']'); }

 private:
  std::string text_ = "[";
};

// `object`, written, with one more member whose value is JSON text.
std::string dump_with(const Json& object, std::string_view key, std::string_view json_text);
// Always a JSON object.
std::string_view arguments_of(const ToolCall& call);
// Always a legal one: a name that a model made up, or an alias with a dot, must not get later requests refused.
std::string name_of_call(const ToolCall& call);
std::string data_url(const Image& image);
// What stands in for the model between two messages of the user, where roles must alternate.
inline constexpr std::string_view bridging_words = "Noted.";

// A tool that was loaded during the conversation, and the message whose result loaded it.
struct LateTool {
  const ToolSpec* spec;
  const Message* by;
};
// Each once, in order, without those of the prefix.
std::vector<LateTool> late_tools(const Request& request);
// All tools in the form of Chat Completions, which Ollama shares.
JsonList function_tools(const Request& request);

}  // namespace adze

// What a conversation is made of, in a form that no provider owns. All text here is valid UTF-8.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace adze {

struct Image {
  std::string mime_type;
  std::string base64;
};

// A tool as a model sees it.
struct ToolSpec {
  std::string name;
  std::string description;
  std::string parameters;  // a JSON schema, as text so that its properties keep their order

  bool operator==(const ToolSpec&) const = default;
};

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;   // as the model wrote them
  bool malformed = false;  // cut off, or no JSON object: never run, and replayed as `{}`
  std::string server_id;   // where other providers would refuse it as `id`; it goes back only to the same model
};

struct ToolResult {
  std::string text;  // all that the model reads, but for the images
  Json data;         // an object for programs, or null
  std::vector<Image> images;
  std::string diff;  // unified, for screens
  std::optional<Code> error;
  bool transient = false;
  std::string topic;  // see Message

  bool ok() const { return !error; }
  static ToolResult from(Error failure) {
    return {.text = std::move(failure.message), .error = failure.code, .transient = failure.transient};
  }
};

struct Usage {
  std::int64_t input_tokens = 0;  // with the cached ones
  std::int64_t output_tokens = 0;
  std::int64_t cached_tokens = 0;
  std::int64_t cache_write_tokens = 0;
  std::optional<double> cost_usd;

  Usage& operator+=(const Usage& other);
};

enum class Role : std::uint8_t {
  user,    // a person's words
  notice,  // adze's words to the model; sent in the user's role
  assistant,
  tool,
};

struct Message {
  Role role = Role::user;
  std::string text;
  std::vector<Image> images;

  // A message with a topic, such as the mode, a skill or a folder's instructions, holds until the next of that topic,
  // so compaction keeps it word for word.
  std::string topic;

  // Of an assistant:
  std::vector<ToolCall> calls;
  std::string reasoning;  // as it was shown
  Json replay;            // the provider's own form of the reply, with its signatures; null once it may not be sent

  // Of a tool:
  std::string call_id;
  bool is_error = false;
  std::vector<ToolSpec> loaded_tools;  // available from here on
};

// The start of a skill's topic, which its name follows.
inline constexpr std::string_view skill_topic = "skill:";

using Messages = std::vector<std::shared_ptr<const Message>>;

// For a history whose start changes, since signatures cover all that came before them.
Messages without_replays(Messages messages);

// What went wrong in a few words, also for a command that ran and failed. Empty when nothing did.
std::string trouble_with(const ToolResult& result);

// The public forms, as in `adze tool` and `--json`.
Json to_json(const ToolResult& result);
Json to_json(const Usage& usage);

}  // namespace adze

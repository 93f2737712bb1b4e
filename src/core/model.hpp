// The Model interface: one streamed reply for one request.
#pragma once

#include <functional>

#include "base/cancel.hpp"
#include "core/message.hpp"

namespace adze {

enum class Purpose : std::uint8_t { turn, worker, compaction, review };

// The start of each request. It stays the same, so that providers can serve it from their caches.
struct Prefix {
  std::string system;
  std::vector<ToolSpec> tools;
};

// Holds a model whose output can be constrained to one call.
struct MustCall {
  std::vector<std::string> except;  // tools that it may not choose
};

// Each call in `messages` is followed by its one result, in call order, and no message is empty.
struct Request {
  std::shared_ptr<const Prefix> prefix;
  Messages messages;
  Purpose purpose = Purpose::turn;
  std::string session_id;
  std::optional<MustCall> must_call;
};

struct Reply {
  Message message{.role = Role::assistant};
  Usage usage;
  bool cut_off = false;  // by the limit on output
  std::string remark;    // for the person: what had to be changed to get it
};

struct ModelError {
  enum class Kind : std::uint8_t {
    retryable,
    throttled,   // retryable, and sure to pass
    overloaded,  // retryable, and it may last for minutes
    overflow,
    too_large,  // in bytes, or in tokens a minute, which tells nothing of the window
    gone,       // the provider has no such model
    declined,   // by the model, or by a filter on its words
    auth,
    quota,
    bad_image,
    bad_reasoning,  // replayed reasoning was refused
    refused,
    cancelled,
  };
  Kind kind = Kind::refused;
  std::string message;  // with the provider's words
  std::optional<Millis> retry_after;
  Usage usage;                        // what was billed all the same
  std::vector<std::string> remedies;  // changes to the request's form that may help, the likeliest first

  bool may_pass() const { return kind == Kind::retryable || kind == Kind::throttled || kind == Kind::overloaded; }
  bool needs_less() const { return kind == Kind::overflow || kind == Kind::too_large; }
};

template <class T = void>
using ModelResult = std::expected<T, ModelError>;

enum class Delta : std::uint8_t { text, reasoning };
using OnDelta = std::function<void(Delta, std::string_view)>;

// Thread-safe: workers share their parent's model.
class Model {
 public:
  virtual ~Model() = default;

  virtual std::string provider() const = 0;
  virtual std::string name() const = 0;
  // In tokens. It never waits, so it may change once the server has answered.
  virtual std::int64_t window() const = 0;
  // Whether it is so small that it fills in every argument that it is told of.
  virtual bool wants_brief_tools() const { return false; }
  // One try; see request_reply.
  virtual ModelResult<Reply> stream(const Request& request, const OnDelta& on_delta, const Cancel& cancel) = 0;
};

}  // namespace adze

// The Tool interface. A call is prepared first, and what was prepared is what is judged, approved and run.
#pragma once

#include <functional>

#include "core/effects.hpp"
#include "core/message.hpp"
#include "core/policy.hpp"
#include "core/schema.hpp"

namespace adze {

class CallContext;

struct Prepared {
  Effects effects;
  std::string subject;  // one line: the path, the pattern or the command
  std::string preview;  // what an approval shows; the subject when empty
  // Why the call cannot work, where its effects are known all the same. A denial is reported first; nobody is asked.
  std::optional<Error> doomed;
  // Runs at most once, unless the effects are `retry_safe`.
  std::function<Result<ToolResult>(CallContext&)> run;
};

// How the calls of one reply are ordered. Neighbours in one lane overlap, but for `changes`; where the lane changes,
// the earlier calls end first. A call is prepared only when its turn has come, so it sees what they did.
enum class Lane : std::uint8_t {
  free,      // touches no file of the workspace, and waits for nothing
  reads,     // reads files
  changes,   // changes files
  commands,  // runs code, which may do either
};

// `prepare` and `run` are called from any thread, for several calls and agents at once.
struct Tool {
  std::string name;
  std::string summary;      // a few words, for the list of deferred tools
  std::string description;  // for the model
  std::vector<Param> params;
  std::string schema;  // instead of `params`, for a tool whose arguments are checked elsewhere
  // The params that its plainest use takes. Only a tool that names some is given to a very small model.
  std::vector<std::string> essentials;
  bool brief = false;  // the model is told of the summary and the essentials alone

  Tier tier = Tier::execute;  // the highest that its calls have; for listings
  Lane lane = Lane::commands;
  bool deferred = true;              // its schema is sent only once it is loaded
  std::optional<Mode> loaded_in;     // a mode that loads it
  bool pages_itself = false;         // its results are never truncated
  bool waits_for_worker = false;     // such a call takes none of the dispatcher's slots
  std::vector<std::string> aliases;  // accepted, never advertised

  // Calls of one reply with the same key, unless it is empty, run in call order. It gets unchecked arguments.
  std::function<std::string(const Json& arguments)> lock_key;
  // Gets arguments that fit `params`. It must change nothing.
  std::function<Result<Prepared>(const Json& arguments, CallContext& context)> prepare;

  ToolSpec spec() const;
};

}  // namespace adze

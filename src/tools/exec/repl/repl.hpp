// One agent's interpreter for one language, started at its first cell and again after it has died. Thread-safe; the
// cells run one at a time.
#pragma once

#include <condition_variable>

#include "base/mutex.hpp"
#include "tools/exec/launcher.hpp"
#include "tools/exec/repl/interpreter.hpp"

namespace adze {

class Repl {
 public:
  // Says which runtime to start, with its driver. It is asked at each start.
  using Finder = std::function<Result<CommandRequest>()>;

  Repl(std::shared_ptr<const Launcher> launcher, Finder finder)
      : launcher_(std::move(launcher)), finder_(std::move(finder)) {}

  struct Cell {
    bool reset = false;  // before the code runs
    std::string code;    // may be empty
    double seconds = 0;
  };
  Result<ToolResult> run(const Cell& cell, CallContext& call);

 private:
  // Only the call that has made it `busy` uses the other members.
  struct Session {
    bool busy = false;
    std::unique_ptr<Interpreter> interpreter;
    Launch launch;
    std::string loss;  // why the state is gone, until a result has said so
  };

  Result<std::shared_ptr<Session>> occupy(const CallContext& call);
  Result<> make_ready(Session& session, const CallContext& call) const;

  std::shared_ptr<const Launcher> launcher_;
  Finder finder_;
  Mutex mutex_;
  std::condition_variable_any freed_;
  Session session_ GUARDED_BY(mutex_);
};

}  // namespace adze

#include "tools/exec/repl/repl.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

void add_paragraph(std::string& text, std::string_view more) {
  if (!more.empty() && !text.empty() && !text.ends_with('\n')) text += '\n';
  text += more;
}

// What a model must know beside the output; empty when all went as usual.
std::string remark_on(const CellOutcome& outcome, double seconds, const Launch& launch) {
  const std::string_view state =
      outcome.fatal ? "The runtime restarts, and its variables and imports are lost." : "Variables are kept.";
  if (outcome.cancelled) return fmt::format("[Interrupted. {}]", state);
  if (outcome.timed_out) {
    return fmt::format("[Interrupted after {} s. {} If it needs longer, raise timeoutSeconds.]", seconds, state);
  }
  if (outcome.fatal && outcome.output.exit_code) {
    return fmt::format("[The code ended the runtime, with exit code {}. {}]", *outcome.output.exit_code, state);
  }
  if (outcome.fatal) return fmt::format("[The code wrote to the driver's own descriptor. {}]", state);
  return launch.sandbox_remark(outcome.output.text + outcome.error).empty() ? "" : "[It ran sandboxed.]";
}

ToolResult cell_result(CellOutcome outcome, const std::string& loss, double seconds, const Launch& launch) {
  ToolResult result{.data = {{"output", outcome.output.text}, {"restarted", outcome.fatal || !loss.empty()}},
                    .images = std::move(outcome.images)};
  if (!loss.empty()) result.text = fmt::format("[The runtime was restarted, without earlier variables: {}]", loss);
  add_paragraph(result.text, outcome.output.text);
  add_paragraph(result.text, outcome.value);
  add_paragraph(result.text, outcome.error);
  if (!result.images.empty()) add_paragraph(result.text, fmt::format("[{}]", counted(result.images.size(), "figure")));
  add_paragraph(result.text, remark_on(outcome, seconds, launch));

  if (!outcome.value.empty()) result.data["value"] = std::move(outcome.value);
  if (outcome.output.dropped_bytes > 0) result.data["dropped_bytes"] = outcome.output.dropped_bytes;
  if (outcome.fatal || !outcome.error.empty()) result.error = Code::failed;
  if (outcome.timed_out) result.error = Code::timeout;
  if (outcome.cancelled) result.error = Code::cancelled;
  return result;
}

}  // namespace

Result<ToolResult> Repl::run(const Cell& cell, CallContext& call) {
  const std::shared_ptr<Session> session = TRY(occupy(call));
  if (cell.reset) {
    session->interpreter.reset();
    session->loss.clear();
    if (cell.code.empty()) {
      return ToolResult{.text = "The runtime was reset: no variables or imports are left.", .data = Json::object()};
    }
  }
  TRY(make_ready(*session, call));
  CellOutcome outcome = session->interpreter->run(
      cell.code, from_seconds(cell.seconds), [&](std::string_view bytes) { call.progress(bytes); }, call.cancel());
  const std::string loss = std::exchange(session->loss, outcome.fatal ? "it ended in the call before." : "");
  if (outcome.fatal) session->interpreter.reset();
  return cell_result(std::move(outcome), loss, cell.seconds, session->launch);
}

Result<std::shared_ptr<Repl::Session>> Repl::occupy(const CallContext& call) {
  Lock lock(mutex_);
  Session& session = session_;
  if (!freed_.wait(lock, call.cancel(), [&]() REQUIRES(mutex_) { return !session.busy; })) return cancelled();
  session.busy = true;
  return std::shared_ptr<Session>(&session, [this](Session* done) {
    const Lock freeing(mutex_);
    done->busy = false;
    freed_.notify_all();
  });
}

Result<> Repl::make_ready(Session& session, const CallContext& call) const {
  if (const auto code = session.interpreter ? session.interpreter->exit_code() : std::nullopt) {
    session.loss = fmt::format("it had ended with exit code {}.", *code);
    add_paragraph(session.loss, trim(tail_of(session.interpreter->take_output(), 2000)));
    session.interpreter.reset();
  }
  if (session.interpreter && TRY(launcher_->confinement(call)) != session.launch.confinement) {
    session.loss = "the sandbox that applies has changed.";
    session.interpreter.reset();
  }
  if (session.interpreter) return {};
  session.launch = TRY(launcher_->prepare(TRY(finder_()), call));
  session.interpreter = TRY(Interpreter::start(TRY(session.launch.command(call.cancel())), call.cancel()));
  return {};
}

}  // namespace adze

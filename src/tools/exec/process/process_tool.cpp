// The `process` tool.
#include "tools/exec/process/process_tool.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tools/exec/sandbox_news.hpp"

namespace adze {
namespace {

using Until = os::LiveChild::Until;

constexpr Millis default_exit_wait(120'000);
constexpr std::int64_t longest_wait_ms = 600'000;
// Past the KILL that follows a TERM.
constexpr Millis stop_timeout(3000);

Millis wait_of(const Json& arguments) { return Millis(std::min(integer_at(arguments, "waitMs"), longest_wait_ms)); }

std::string state_in_words(std::optional<int> exit_code) {
  return exit_code ? fmt::format("exited with code {}", *exit_code) : "is running";
}

Json state_as_data(const BackgroundProcess& process, std::optional<int> exit_code) {
  return {{"id", process.id()}, {"running", !exit_code}, {"exit_code", exit_code ? Json(*exit_code) : Json()}};
}

// Takes the output that is new.
ToolResult news_of(BackgroundProcess& process, std::string_view remark = "") {
  os::LiveChild::Output output = process.child().take();
  ToolResult result{.text = output.text, .data = state_as_data(process, output.exit_code)};
  if (!result.text.empty() && !result.text.ends_with('\n')) result.text += '\n';
  if (remark.empty() && process.sandboxed() && shows_refusal(output.text, process.confinement(), {}))
    remark = " It ran sandboxed.";
  result.text += fmt::format("[Process {} {}.{}]", process.id(), state_in_words(output.exit_code), remark);
  result.data["output"] = std::move(output.text);
  if (output.dropped_bytes > 0) result.data["dropped_bytes"] = output.dropped_bytes;
  return result;
}

// A cancellation leaves the output for the next call.
Result<ToolResult> poll_process(BackgroundProcess& process, Millis wait, const Cancel& cancel) {
  if (wait > Millis(0) && process.child().wait(Until::news, after(wait), cancel) == os::Woke::cancelled) {
    return cancelled();
  }
  return news_of(process);
}

ToolResult stop_process(BackgroundProcess& process, const Cancel& cancel) {
  const bool was_running = process.child().running();
  process.stop();
  process.child().wait(Until::silence, after(stop_timeout), cancel);
  return news_of(process, was_running ? " It was told to stop." : "");
}

// Models that fill in every argument send a `waitMs` of 0 beside `waitForExit`.
os::Woke show_until_exit(BackgroundProcess& process, Millis wait, const CallContext& call) {
  const auto listening = process.child().listen([&](std::string_view bytes) { call.progress(bytes); });
  return process.child().wait(Until::exit, after(wait > Millis(0) ? wait : default_exit_wait), call.cancel());
}

// The result tells of the exit, so no notice needs to.
Result<ToolResult> poll_for_exit(BackgroundProcess& process, Millis wait, const CallContext& call) {
  const bool notifies = process.notify_on_exit(false);
  const os::Woke woke = show_until_exit(process, wait, call);
  process.notify_on_exit(notifies);
  if (woke == os::Woke::cancelled) return cancelled();
  return news_of(process);
}

ToolResult await_exit(BackgroundProcess& process, Millis wait, bool notify_if_late, CallContext& call) {
  const os::Woke woke = show_until_exit(process, wait, call);
  if (woke == os::Woke::ready) return news_of(process);
  if (woke == os::Woke::timeout) {
    process.notify_on_exit(notify_if_late);
    return news_of(process, notify_if_late ? " You will be told when it exits." : "");
  }
  process.stop();
  ToolResult result = news_of(process, " It was interrupted, and told to stop.");
  result.error = Code::cancelled;
  return result;
}

ToolResult list_processes(const ProcessTable::Processes& processes) {
  ToolResult result{.data = {{"processes", Json::array()}}};
  for (const auto& process : processes) {
    const std::optional<int> exit_code = process->child().exit_code();
    result.text += fmt::format("{} {}: {}\n", process->id(), state_in_words(exit_code), process->command());
    result.data["processes"].emplace_back(state_as_data(*process, exit_code))["command"] = process->command();
  }
  if (processes.empty()) result.text = "There are no processes.";
  return result;
}

// Prepares the calls. What they run keeps the table alive through the tool.
class ProcessCalls {
 public:
  ProcessCalls(std::shared_ptr<const Launcher> launcher, std::shared_ptr<ProcessTable> table)
      : launcher_(std::move(launcher)), table_(std::move(table)) {}

  Result<Prepared> operator()(const Json& arguments, const CallContext& context) const {
    const std::string& action = text_at(arguments, "action");
    if (action == "spawn") return spawn(arguments, context);
    if (action == "list") {
      return Prepared{.effects = {.tier = Tier::read}, .subject = action, .run = [table = table_](CallContext& call) {
                        return list_processes(table->of(call.agent_name()));
                      }};
    }
    return address(action, arguments, context);
  }

 private:
  Result<Prepared> spawn(const Json& arguments, const CallContext& context) const {
    if (!arguments.contains("command")) return fail(Code::invalid_arguments, "`spawn` needs `command`.");
    const Launch launch = TRY(launcher_->prepare(
        {.command = text_at(arguments, "command"), .folder = text_at(arguments, "cwd"), .background = true}, context));
    const bool waits = flag_at(arguments, "waitForExit");
    const ProcessOptions options{.pty = flag_at(arguments, "pty"),
                                 .notify_on_exit = flag_at(arguments, "notifyOnExit", !waits),
                                 .notify_on_match = text_at(arguments, "notifyOnMatch")};
    const bool notify_if_late = flag_at(arguments, "notifyOnExit", true);
    const Millis wait = wait_of(arguments);

    const auto run = [=, table = table_](CallContext& call) -> Result<ToolResult> {
      const auto process = TRY(table->start(launch, options, call));
      if (waits) return await_exit(*process, wait, notify_if_late, call);
      // The result must name the process, also after a cancellation.
      if (wait > Millis(0)) process->child().wait(Until::news, after(wait), call.cancel());
      return news_of(*process);
    };
    return Prepared{
        .effects = launch.effects, .subject = excerpt(launch.shown, 200), .preview = launch.shown, .run = run};
  }

  // The actions on one process.
  Result<Prepared> address(const std::string& action, const Json& arguments, const CallContext& context) const {
    if (!arguments.contains("id")) return fail(Code::invalid_arguments, "`{}` needs `id`.", action);
    const std::string& id = text_at(arguments, "id");
    Prepared prepared{.effects = {.tier = action == "write" ? Tier::execute : Tier::read},
                      .subject = fmt::format("{} {}", action, excerpt(id, 40))};
    const auto found = table_->find(context.agent_name(), id);
    if (!found) {
      prepared.doomed = found.error();
      return prepared;
    }
    const auto& process = *found;
    prepared.effects.unverified = process->unverified();
    const Millis wait = wait_of(arguments);
    if (action == "poll" && flag_at(arguments, "waitForExit")) {
      prepared.run = [=](CallContext& call) { return poll_for_exit(*process, wait, call); };
    } else if (action == "poll") {
      prepared.run = [=](CallContext& call) { return poll_process(*process, wait, call.cancel()); };
    } else if (action == "stop") {
      prepared.run = [=](CallContext& call) { return stop_process(*process, call.cancel()); };
    } else {
      const std::string& input = text_at(arguments, "input");
      const bool eof = flag_at(arguments, "eof");
      if (input.empty() && !eof) return fail(Code::invalid_arguments, "`write` needs `input` or `eof`.");
      prepared.preview = fmt::format("Input for {} (`{}`):\n{}{}", id, process->command(), input, eof ? "[end]" : "");
      prepared.doomed = TRY(escape_through(*process, context));
      prepared.run = [=](CallContext& call) -> Result<ToolResult> {
        TRY(process->write(input, eof, call.cancel()));
        return poll_process(*process, wait, call.cancel());
      };
    }
    return prepared;
  }

  // A shell that was started before the sandbox applied would run its input outside it.
  Result<std::optional<Error>> escape_through(const BackgroundProcess& process, const CallContext& context) const {
    if (process.sandboxed() || !TRY(launcher_->confinement(context))) {
      return std::nullopt;
    }
    return Error{Code::denied, fmt::format("Process {} was started outside the sandbox that applies now, so it takes "
                                           "no more input. Stop it, and spawn it again.",
                                           process.id())};
  }

  std::shared_ptr<const Launcher> launcher_;
  std::shared_ptr<ProcessTable> table_;
};

}  // namespace

Tool process_tool(std::shared_ptr<const Launcher> launcher, std::shared_ptr<ProcessTable> table) {
  return {
      .name = "process",
      .summary = "background commands, servers",
      .description =
          "Run a bash command that goes on after the call: a server, a watcher, a long job, an interactive program. "
          "Each call returns the output that is new. Notices tell you of an exit or a match, so do not poll in a loop.",
      .params = {{.name = "action", .required = true, .choices = {"spawn", "poll", "write", "stop", "list"}},
                 {.name = "command", .about = "spawn"},
                 {.name = "cwd", .about = "spawn"},
                 {.name = "pty", .type = Type::boolean, .about = "spawn: give it a terminal"},
                 {.name = "waitForExit",
                  .type = Type::boolean,
                  .about = "spawn, poll: wait up to waitMs, default 120000"},
                 {.name = "notifyOnExit", .type = Type::boolean, .about = "spawn: default true when not waiting"},
                 {.name = "notifyOnMatch", .about = "spawn: notify once when the output holds this literal text"},
                 {.name = "id", .about = "poll, write, stop"},
                 {.name = "waitMs", .type = Type::integer, .about = "Wait this long for output or exit", .min = 0},
                 {.name = "input", .about = "write: sent as it is, so end a line with \\n"},
                 {.name = "eof", .type = Type::boolean, .about = "write: then end the input"}},
      .lock_key =
          [](const Json& arguments) {
            const std::string& id = text_at(arguments, "id");
            return id.empty() ? id : "process " + id;
          },
      .prepare = ProcessCalls(std::move(launcher), std::move(table)),
  };
}

}  // namespace adze

// The `shell` tool.
#include "tools/exec/shell.hpp"

#include "base/text.hpp"
#include "os/run.hpp"

namespace adze {
namespace {

constexpr double default_shell_seconds = 120;

struct Shell {
  std::shared_ptr<const Launcher> launcher;
  std::shared_ptr<ProcessTable> processes;
  double foreground_seconds = 0;
};

// `going_on` is the process that the command became, if it did: after `seconds`, or with 0 at the user's wish.
ToolResult shell_result(os::Finished finished, double seconds, const Launch& launch, const BackgroundProcess* going_on,
                        CallContext& call) {
  for (std::string* stream : {&finished.out, &finished.err}) {
    // As JSON, a control character takes six bytes, and a flood of them is no text that anyone will page through.
    constexpr std::size_t kept = std::size_t{128} << 10;
    const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' ' && c != 0x1B); };
    if (std::cmp_greater(std::ranges::count_if(*stream, is_control), 2 * kept)) {
      const std::size_t dropped = stream->size() - 2 * kept;
      stream->replace(kept, dropped, fmt::format("\n[{} bytes dropped, since this is no text]\n", dropped));
      finished.dropped_bytes += dropped;
    }
    *stream = to_utf8(std::move(*stream));
  }
  ToolResult result{.text = finished.out};
  const auto add_line = [&](std::string_view line) {
    if (!result.text.empty() && !result.text.ends_with('\n')) result.text += '\n';
    result.text += line;
  };
  if (!finished.err.empty()) add_line("[stderr]\n");
  result.text += finished.err;
  if (finished.cancelled) {
    result.error = Code::cancelled;
    add_line("[The command was interrupted.]");
  } else if (going_on != nullptr) {
    add_line(fmt::format(
        "[{} It goes on as process {}.{}]",
        seconds > 0 ? fmt::format("Still running after {} s.", seconds) : "The user moved it to the background.",
        going_on->id(),
        call.load_tool("process") ? " To wait for it, call `process`: poll with waitForExit. Or stop it." : ""));
  } else if (finished.timed_out) {
    add_line(fmt::format("[Stopped after {} s. If it needs longer, raise timeoutSeconds.]", seconds));
  } else if (finished.exit_code != 0 || result.text.empty()) {
    add_line(fmt::format("[exit code {}]", finished.exit_code));
  }
  if (const std::string remark = launch.sandbox_remark(result.text); !remark.empty()) add_line(remark);
  result.data = {{"exit_code", finished.exit_code}, {"timed_out", finished.timed_out}};
  if (going_on != nullptr) result.data.update({{"exit_code", nullptr}, {"id", going_on->id()}, {"running", true}});
  if (launch.sandboxed()) result.data["sandboxed"] = true;
  result.data["stdout"] = std::move(finished.out);
  result.data["stderr"] = std::move(finished.err);
  if (finished.dropped_bytes > 0) result.data["dropped_bytes"] = finished.dropped_bytes;
  return result;
}

Result<Prepared> prepare_shell(const Shell& shell, const Json& arguments, const CallContext& context) {
  CommandRequest request{.command = text_at(arguments, "command"),
                         .folder = text_at(arguments, "cwd"),
                         .unsandboxed = flag_at(arguments, "unsandboxed")};
  // Models that fill in every argument send an empty list beside a whole command line.
  const bool filler = list_at(arguments, "args").empty() && request.command.contains(' ');
  if (arguments.contains("args") && !filler) request.arguments = texts_of(at(arguments, "args"));
  for (const auto& [name, value] : members_of(at(arguments, "environment"))) request.environment[name] = text_of(value);
  const bool may_go_on = context.in_conversation() && !arguments.contains("timeoutSeconds");
  const double seconds =
      number_at(arguments, "timeoutSeconds").value_or(may_go_on ? shell.foreground_seconds : default_shell_seconds);
  if (seconds <= 0) return fail(Code::invalid_arguments, "`timeoutSeconds` must be above 0.");

  const Launch launch = TRY(shell.launcher->prepare(request, context));
  const auto run = [launch, seconds, may_go_on, processes = shell.processes](CallContext& call) -> Result<ToolResult> {
    std::shared_ptr<BackgroundProcess> going_on;
    const auto asked = call.in_conversation() ? processes->watch_command() : nullptr;
    const Deadline timeout = after(from_seconds(seconds));
    bool by_user = false;
    const auto take_over = [&](os::Running& running) {
      by_user = Clock::now() < timeout;
      if (may_go_on || by_user) going_on = processes->adopt(launch, running, call).value_or(nullptr);
      return going_on != nullptr;
    };
    const os::RunOptions options{.timeout = from_seconds(seconds),
                                 .on_output = [&](std::string_view bytes) { call.progress(bytes); },
                                 .take_over = take_over,
                                 .offer_now = asked.get()};
    const os::Command command = TRY(launch.command(call.cancel()));
    os::Finished finished = TRY(os::run(command, options, call.cancel()));
    return shell_result(std::move(finished), by_user && going_on ? 0 : seconds, launch, going_on.get(), call);
  };
  return Prepared{
      .effects = launch.effects, .subject = excerpt(launch.shown, 200), .preview = launch.shown, .run = run};
}

}  // namespace

Tool shell_tool(std::shared_ptr<const Launcher> launcher, std::shared_ptr<ProcessTable> processes,
                double foreground_seconds) {
  return {
      .name = "shell",
      .summary = "run a command",
      .description = "Run a bash command in the workspace. No stdin or terminal; each call starts anew.",
      .params = {{.name = "command", .required = true},
                 {.name = "args", .type = Type::array, .about = "Run command with these, and no shell"},
                 {.name = "cwd"},
                 {.name = "timeoutSeconds", .type = Type::number, .about = "Kill it after this"},
                 {.name = "environment", .type = Type::object},
                 {.name = "unsandboxed", .type = Type::boolean, .about = "Only after the sandbox blocked it"}},
      .essentials = {"command"},
      .deferred = false,
      .aliases = {"local.run_command"},
      .prepare = [shell = Shell{std::move(launcher), std::move(processes), foreground_seconds}](
                     const Json& arguments, CallContext& context) { return prepare_shell(shell, arguments, context); },
  };
}

}  // namespace adze

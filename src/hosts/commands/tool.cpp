// `adze tool`: one call, or a pipe of calls, without a model.
#include "app/assemble.hpp"
#include "base/text.hpp"
#include "hosts/commands/table.hpp"
#include "hosts/commands/unattended_host.hpp"
#include "os/wait.hpp"
#include "rpc/readers.hpp"

namespace adze {
namespace {

Json refusal_of_line(std::string_view why) {
  return to_json(ToolResult::from(
      {Code::invalid_arguments, fmt::format(R"({} Each line is {{"name": …, "arguments": {{…}}}}.)", why)}));
}

Json answer_line(std::string_view line, Agent& agent, const Cancel& cancel) {
  if (trim(without_mark(line)).empty()) return refusal_of_line("The line is empty.");

  const auto request = parse_json(line);
  if (!request)
    return refusal_of_line(fmt::format("The line is {}: {}.",
                                       request.error().code == Code::too_large ? "too large" : "not JSON",
                                       request.error().message));
  if (!at(*request, "name").is_string()) return refusal_of_line("`name` is missing.");
  const Json& arguments = at(*request, "arguments");
  std::string text =
      arguments.is_string() ? text_of(arguments) : dump(arguments.is_null() ? Json::object() : arguments);
  return to_json(*agent.dispatcher().run(text_at(*request, "name"), std::move(text), cancel));
}

// Each line gets one answer, an empty or an overlong one too, since the caller pairs them by counting.
Result<int> serve_pipe(Agent& agent, Console& console) {
  const Cancel cancel = console.cancel();
  Result<> printed;
  const auto answer = [&](const Result<std::string_view>& line) {
    if (!printed) return;  // nobody would learn what the call did
    printed = console.print_json(line ? answer_line(*line, agent, cancel) : refusal_of_line(line.error().message));
  };
  rpc::LineReader lines(answer, max_message_bytes, rpc::LineReader::Blank::handed_over);
  std::vector<char> buffer(65536);
  while (printed && os::wait_readable(os::standard_input, never, cancel) == os::Woke::ready) {
    const std::size_t count = TRY(os::read_some(os::standard_input, buffer));
    if (count == 0) {
      lines.finish();
      break;
    }
    lines.feed({buffer.data(), count});
  }
  TRY(printed);
  return cancel.stop_requested() ? exit_code::interrupted : exit_code::done;
}

Result<int> call_once(Agent& agent, const Invocation& invocation, Console& console) {
  const std::string arguments = invocation.words.size() > 1 ? invocation.word(1) : "{}";
  const auto result = agent.dispatcher().run(invocation.word(0), arguments, console.cancel());
  TRY(console.print_json(to_json(*result)));
  if (console.cancel().stop_requested()) return exit_code::interrupted;
  return result->ok() ? exit_code::done : exit_code::failed;
}

Result<int> run_tool(const Invocation& invocation, Console& console) {
  if (invocation.words.size() > 2) return usage_error(tool_command());
  UnattendedHost host(invocation, console);
  Options options = invocation.options;
  options.kind = SessionKind::tools;
  const auto runtime = TRY(assemble(std::move(options), host, console.cancel()));
  Agent& agent = runtime->agent();
  TRY(agent.begin_turn(nullptr, console.cancel()));
  auto code = invocation.words.empty() ? serve_pipe(agent, console) : call_once(agent, invocation, console);
  agent.end_turn();
  const bool only_pending = code == exit_code::failed && !host.pending().empty();
  return code == exit_code::done || only_pending ? host.exit_code_when_done() : code;
}

}  // namespace

Subcommand tool_command() {
  return {"tool", "[NAME [JSON]]", "Call one tool without a model, or answer a call for each line of stdin", run_tool};
}

}  // namespace adze

#include "hosts/headless/headless.hpp"

#include "app/assemble.hpp"
#include "base/text.hpp"
#include "extensions/output_schema.hpp"
#include "hosts/headless/prompt.hpp"
#include "hosts/headless/reporter.hpp"
#include "os/console.hpp"
#include "os/http.hpp"
#include "tools/exec/check.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

Result<std::shared_ptr<OutputSchema>> load_output_schema(const Invocation& invocation) {
  if (!invocation.has("output-schema")) return nullptr;
  const std::string path = invocation.value("output-schema");
  const auto bytes = os::read_file(path, max_settings_bytes);
  if (!bytes) return fail(Code::invalid_arguments, "--output-schema {}", bytes.error().message);
  const std::string text = plain_text(decode_text(*bytes).text);
  const auto json = parse_json(text);
  auto schema = json ? JsonSchema::from(*json) : std::unexpected(json.error());
  if (!schema) return fail(Code::invalid_arguments, "--output-schema {}: {}", path, schema.error().message);
  return std::make_shared<OutputSchema>(std::move(*schema), std::string(trim(text)));
}

// On a terminal each line replaces the one before. A file gets one now and then.
std::function<void(std::string_view)> progress_on_stderr() {
  return [next = Deadline()](std::string_view line) mutable {
    if (os::is_terminal(os::standard_error)) {
      (void)os::write_all(os::standard_error, fmt::format("\x1B[K{}\r", excerpt(line, 78)));
    } else if (!line.empty() && Clock::now() >= next) {
      os::tell(line);
      next = after(Millis(5000));
    }
  };
}

// What a run needs beside its host. Stages of it may be missing when it failed early.
struct HeadlessRun {
  std::shared_ptr<OutputSchema> schema;
  std::unique_ptr<Runtime> runtime;
};

Result<TurnResult> run_prompt(HeadlessRun& run, const Invocation& invocation, Console& console, Reporter& reporter,
                              const Cancel& cancel) {
  Limits limits = TRY(limits_from(invocation));
  limits.steps = limits.steps.value_or(headless_steps);
  run.schema = TRY(load_output_schema(invocation));
  const auto notify = [&](std::string text) { reporter.on_event({"", event::Notice{std::move(text)}}); };
  Options options = invocation.options;
  if (run.schema) options.extensions.push_back(run.schema);
  options.confirm = [&](std::string_view question) { return invocation.has("yes") || console.confirm(question); };
  const auto progress = options.progress = progress_on_stderr();

  // The time limit covers the wait for input and for a local model too.
  const Deadline deadline = limits.time ? after(*limits.time) : never;
  const CancelScope starting(cancel, deadline);
  const auto start = [&]() -> Result<TypedPrompt> {
    TypedPrompt prompt = TRY(headless_prompt(invocation, notify, starting.token()));
    run.runtime = TRY(assemble(std::move(options), reporter, starting.token()));
    // As in `env | adze -p …`
    run.runtime->hide_keys(prompt.text);
    run.runtime->hide_keys(prompt.more.text);
    return prompt;
  };
  auto prompt = start();
  progress("");
  if (!prompt && starting.timed_out()) return TurnResult{Status::max_seconds};
  if (!prompt) return std::unexpected(prompt.error());
  if (limits.time) limits.time = std::chrono::ceil<Millis>(deadline - Clock::now());

  Agent& agent = run.runtime->agent();
  reporter.begin(session_fields(*run.runtime));
  TurnResult turn = run_typed(*run.runtime, std::move(*prompt), limits, cancel);
  if (limits.cost_usd && turn.steps > 0 && !agent.context().meter->total().cost_usd) {
    notify("--max-cost had no effect: this model's price is not known. The setting `models` can give it.");
  }
  return turn;
}

// Gives the exit code.
int tell_of_failure(const TurnResult& turn, const Invocation& invocation, Console& console) {
  switch (turn.status) {
    case Status::error: console.tell("adze: " + turn.text); return exit_code::failed;
    case Status::cancelled: console.tell("adze: interrupted."); return exit_code::interrupted;
    default:
      console.tell(fmt::format("adze: stopped by --{}.{}", replace_all(name_of(turn.status), "_", "-"),
                               invocation.has("no-session") ? ""
                               : invocation.has("continue") ? " The same command goes on from here."
                                                            : " --continue goes on from here."));
      return exit_code::limit;
  }
}

}  // namespace

Json session_fields(const Runtime& runtime) {
  const AgentContext& agent = runtime.agent().context();
  return {{"id", agent.transcript->session_id()},
          {"provider", agent.model->provider()},
          {"model", agent.model->name()},
          {"mode", name_of(agent.profile.mode_under(runtime.gate->mode()))},
          {"workspace", to_utf8(runtime.workspace().root())}};
}

Result<Limits> limits_from(const Invocation& invocation) {
  const auto read = [&](std::string_view flag, bool whole) -> Result<std::optional<double>> {
    if (!invocation.has(flag)) return std::nullopt;
    const auto number = parse_number(invocation.value(flag));
    if (number && *number > 0 && (!whole || parse_integer(invocation.value(flag)))) return std::min(*number, 1e9);
    return fail(Code::invalid_arguments, "--{} takes a {}number above 0, not `{}`.", flag, whole ? "whole " : "",
                excerpt(invocation.value(flag), 40));
  };
  Limits limits{.cost_usd = TRY(read("max-cost", false))};
  if (const auto steps = TRY(read("max-steps", true))) limits.steps = static_cast<int>(*steps);
  if (const auto seconds = TRY(read("max-seconds", false))) limits.time = from_seconds(*seconds);
  return limits;
}

Result<int> run_headless(const Invocation& invocation, Console& console) {
  const std::jthread loading([] { (void)os::load_http(); });  // a failure shows at the first request
  CancelScope scope(console.cancel());
  Reporter reporter(invocation, console, [&scope] { scope.cancel(); });
  HeadlessRun run;
  const auto outcome = run_prompt(run, invocation, console, reporter, scope.token());

  // Background work ends first, so that the result is the last event and counts all that was spent.
  const auto meter = run.runtime ? run.runtime->agent().context().meter : std::make_shared<Meter>();
  const Json check = run.runtime && run.runtime->check ? run.runtime->check->outcome() : Json();
  run.runtime.reset();
  const bool interrupted = !outcome && outcome.error().code == Code::cancelled;
  const TurnResult turn =
      outcome ? *outcome : TurnResult{interrupted ? Status::cancelled : Status::error, outcome.error().message};
  const bool typed = run.schema && turn.status == Status::success;
  TRY(reporter.end(turn, meter->total(), typed ? run.schema->output() : "", check));
  if (!outcome) return std::unexpected(outcome.error());
  return turn.status == Status::success ? reporter.exit_code_when_done() : tell_of_failure(turn, invocation, console);
}

void print_failed_start(const Error& error, Console& console) {
  Invocation invocation;
  invocation.flags["json"] = {};
  (void)Reporter(invocation, console, [] {}).end({Status::error, error.message}, {}, "");  // stderr has the error too
}

}  // namespace adze

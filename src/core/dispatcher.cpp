#include "core/dispatcher.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

Result<Prepared> prepare_call(CallView& view) {
  if (view.tool->schema.empty())
    TRY(conform(view.arguments, view.tool->params,
                view.tool->brief ? view.tool->essentials : std::span<const std::string>()));
  Prepared prepared = TRY(view.tool->prepare(view.arguments, view.context));
  view.effects = prepared.effects;
  return prepared;
}

// Tools and extensions may be anyone's code, and a call must end in a result.
template <class Step>
auto without_exceptions(const Step& step) -> decltype(step()) {
  try {
    return step();
  } catch (const std::exception& error) {
    return fail(Code::failed, "The tool broke down: {}", error.what());
  }
}

Message result_message(const ToolCall& call, const ToolResult& result, const CallContext& context) {
  return {.role = Role::tool,
          .text = result.error ? fmt::format("Error ({}): {}", name_of(*result.error), result.text) : result.text,
          .images = result.images,
          .topic = result.topic,
          .call_id = call.id,
          .is_error = !result.ok(),
          .loaded_tools = context.loaded_tools()};
}

}  // namespace

Result<Dispatcher::Opened> Dispatcher::open(const ToolCall& call, std::size_t most_values) const {
  // Starting the parser is a large part of what a call without arguments costs.
  auto arguments = call.arguments == "{}" ? Json(Json::value_t::object) : parse_json(call.arguments, most_values);
  // An alias `NAME:ACTION` takes the calls of NAME with that `action`, so that one name can stand for two tools.
  if (arguments && !call.malformed && arguments->contains("action")) {
    if (auto tool = agent_.tools.find(call.name + ':' + text_at(*arguments, "action"))) {
      arguments->erase("action");
      return Opened{std::move(*tool), std::move(*arguments)};
    }
  }
  auto tool = TRY(agent_.tools.find(call.name));
  if (!arguments && arguments.error().code == Code::too_large) {
    return fail(Code::too_large, "The calls of one reply hold at most {} values. Nothing was run.", max_json_values);
  }
  if (!arguments) {
    return fail(Code::invalid_arguments,
                "The arguments are cut off or not JSON ({}). Nothing was run. Send the call again{}.",
                arguments.error().message, call.arguments.size() > 4000 ? ", in smaller parts" : "");
  }
  if (!arguments->is_object()) return fail(Code::invalid_arguments, "The arguments must be a JSON object.");
  if (call.malformed) {
    return fail(Code::invalid_arguments, "The reply was cut off in this call, so it was not run. Send it again.");
  }
  return Opened{std::move(tool), std::move(*arguments)};
}

Dispatcher::Results Dispatcher::run(std::span<const ToolCall> calls, const Cancel& cancel, Keep keep) {
  std::vector<Result<Opened>> opened;
  std::vector<Claim> claims(calls.size());
  opened.reserve(calls.size());
  std::size_t values_left = max_json_values;
  for (const ToolCall& call : calls) {
    agent_.transcript->add_call(call);
    agent_.emit(event::CallStarted{call});
    if (const auto& next = opened.emplace_back(open(call, values_left))) {
      values_left -= std::min(values_left, count_json_values(call.arguments));
      const Tool& tool = *next->tool;
      claims[opened.size() - 1] = {tool.lane, tool.lock_key ? tool.lock_key(next->arguments) : "",
                                   !tool.waits_for_worker};
    }
  }
  Results results(calls.size());
  scheduler_.run(claims, [&](std::size_t i) {
    const auto result = complete(calls[i], std::move(opened[i]), cancel);
    results[i] = keep == Keep::all ? result
                                   : std::make_shared<const ToolResult>(ToolResult{
                                         .text = result->text, .images = result->images, .error = result->error});
  });
  return results;
}

std::shared_ptr<const ToolResult> Dispatcher::run(std::string name, std::string arguments, const Cancel& cancel) {
  const ToolCall call{"call_" + random_hex(12), to_utf8(std::move(name)), std::move(arguments)};
  return run({&call, 1}, cancel).front();
}

Result<Decision> Dispatcher::judge(const ToolCall& call) {
  Opened opened = TRY(open(call, max_json_values));
  CallContext context(agent_, call, gate_.mode(), {});
  CallView view{call, context, opened.tool.get(), std::move(opened.arguments)};
  TRY(without_exceptions([&] { return prepare_call(view); }));
  return gate_.decide(agent_, view.tool->name, view.effects);
}

std::shared_ptr<const ToolResult> Dispatcher::complete(const ToolCall& call, Result<Opened> opened,
                                                       const Cancel& cancel) {
  const auto started = Clock::now();
  CallContext context(agent_, call, gate_.mode(), cancel);
  CallView view{call, context};
  std::string subject;
  auto outcome = without_exceptions([&]() -> Result<ToolResult> {
    if (!opened) return std::unexpected(opened.error());
    view.tool = opened->tool.get();
    view.arguments = std::move(opened->arguments);
    return attempt(view, subject);
  });

  auto result = std::make_shared<ToolResult>(outcome ? std::move(*outcome) : ToolResult::from(outcome.error()));
  if (result->error == Code::cancelled && cancel.stop_requested()) {
    result->error = Code::interrupted;
    if (!outcome) result->text = view.ran ? "The call was interrupted." : "The call was interrupted before it ran.";
  }
  result->text = result->text.empty() ? "(no output)" : to_utf8(std::move(result->text));
  for (const auto& extension : extensions_) {
    const auto done = without_exceptions([&]() -> Result<> {
      extension->after_call(view, *result);
      return {};
    });
    if (!done) agent_.notify(done.error().message);
  }
  agent_.transcript->add(result_message(call, *result, context));
  agent_.emit(event::CallFinished{call, std::move(subject), result, since(started)});
  return result;
}

Result<ToolResult> Dispatcher::attempt(CallView& view, std::string& subject) {
  const Cancel& cancel = view.context.cancel();
  if (cancel.stop_requested()) return cancelled();
  Prepared prepared = TRY(prepare_call(view));
  subject = prepared.subject;
  std::optional<ToolCall> changed_call;
  if (view.call.name != view.tool->name) changed_call = {view.call.id, view.tool->name, view.call.arguments};
  for (const auto& extension : extensions_) {
    auto rewritten = TRY(extension->before_call(view));
    if (!rewritten) continue;
    view.arguments = std::move(*rewritten);
    prepared = TRY(prepare_call(view));
    subject = prepared.subject;
    changed_call = {view.call.id, view.tool->name, dump(view.arguments)};
  }

  prepared.effects.question = view.context.question();
  TRY(gate_.admit(agent_, changed_call ? *changed_call : view.call, prepared, cancel));
  if (view.effects.may_change_files() && view.effects.danger != Danger::observing) {
    if (const auto logged = agent_.transcript->flush(); !logged) {
      return fail(Code::unavailable, "{} Nothing is changed while the session cannot be recorded.",
                  logged.error().message);
    }
  }
  for (const auto& extension : extensions_) TRY(extension->before_run(view));
  if (cancel.stop_requested()) return cancelled();
  agent_.emit(event::CallRunning{view.call.id, subject});
  view.ran = true;
  return run_with_retries(view, prepared);
}

Result<ToolResult> Dispatcher::run_with_retries(const CallView& view, const Prepared& prepared) {
  for (int tries = 1;; ++tries) {
    auto result = prepared.run(view.context);
    if (!view.effects.retry_safe || !(result ? result->transient : result.error().transient)) return result;
    std::optional<Millis> delay;
    for (const auto& extension : extensions_) delay = delay ? delay : extension->retry_delay(view, tries);
    if (!delay) return result;
    if (!sleep_until(after(*delay), view.context.cancel())) return cancelled();
  }
}

}  // namespace adze

#include "hosts/headless/reporter.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

// Arguments that are no JSON object are passed on as the text that they were.
Json call_fields(const ToolCall& call) {
  Json arguments = parse_json(call.arguments).value_or(Json());
  return {{"id", call.id},
          {"name", call.name},
          {"arguments", arguments.is_object() ? std::move(arguments) : Json(call.arguments)}};
}

Json typed(const char* type, Json fields) {
  fields["type"] = type;
  return fields;
}

Json event_json(const Event::Body& body) {
  return std::visit(
      Overloaded{
          [](const event::TextDelta& delta) { return typed("text_delta", {{"text", delta.text}}); },
          [](const event::ReasoningDelta& delta) { return typed("reasoning_delta", {{"text", delta.text}}); },
          [](const event::CallStarted& started) { return typed("tool_call", call_fields(started.call)); },
          [](const event::CallFinished& finished) {
            Json fields = to_json(*finished.result);
            fields.update({{"id", finished.call.id}, {"name", finished.call.name}});
            return typed("tool_result", std::move(fields));
          },
          [](const event::UsageReport& report) {
            Json fields = to_json(report.step);
            fields.update({{"context_used", report.context_used}, {"context_window", report.context_window}});
            return typed("usage", std::move(fields));
          },
          [](const event::Retry& retry) {
            return typed("retry",
                         {{"attempt", retry.attempt}, {"delay_ms", retry.delay.count()}, {"reason", retry.reason}});
          },
          [](const event::Compaction& done) {
            return typed("compaction", {{"tokens_before", done.tokens_before}, {"tokens_after", done.tokens_after}});
          },
          [](const event::Notice& notice) { return typed("notice", {{"text", notice.text}}); },
          [](const auto&) { return Json(); },
      },
      body);
}

// Empty for most events.
std::string progress_line(const Event::Body& body) {
  return std::visit(
      Overloaded{
          [](const event::CallFinished& finished) {
            const ToolResult& result = *finished.result;
            const std::string call = fmt::format("{} {}", excerpt(finished.call.name, 64), finished.subject);
            if (!result.ok())
              return fmt::format("✗ {}\n  {}: {}", call, name_of(*result.error), excerpt(result.text, 200));
            if (flag_at(result.data, "running"))
              return fmt::format("… {} ({} is running)", call, text_at(result.data, "id"));
            if (trouble_with(result).empty()) return "✓ " + call;
            return fmt::format("✗ {} ({}exit code {})", call, flag_at(result.data, "timed_out") ? "timed out, " : "",
                               integer_at(result.data, "exit_code"));
          },
          [](const event::Retry& retry) {
            return fmt::format("{} (trying again in {:.1f} s)", retry.reason,
                               std::chrono::duration<double>(retry.delay).count());
          },
          [](const event::Compaction& done) {
            return fmt::format("Compacted from {} to {} tokens.", done.tokens_before, done.tokens_after);
          },
          [](const event::Notice& notice) { return notice.text; },
          [](const auto&) { return std::string(); },
      },
      body);
}

// The flags that would let more calls through without a person, less those that are in force.
std::string ways_to_allow(const Invocation& invocation, std::string_view mode) {
  std::vector<std::string> flags;
  if (!invocation.has("allow")) flags.emplace_back("--allow RULE");
  if (!invocation.has("auto-approve")) flags.emplace_back("--auto-approve");
  if (mode == name_of(Mode::normal)) flags.emplace_back("--auto");
  return flags.empty() ? "" : fmt::format(" A headless run can do more with {}.", join(flags, " or "));
}

}  // namespace

Json to_json(const Event& event) {
  Json line = event_json(event.body);
  if (!line.is_null() && !event.agent.empty()) line["agent"] = event.agent;
  return line;
}

void Reporter::on_event(const Event& event) {
  const Lock lock(mutex_);
  if (const auto* refused = note_refusal(event)) {
    denied_.push_back(call_fields(refused->call));
    denied_.back()["error"] = name_of(refused->result->error.value_or(Code::denied));
    if (!event.agent.empty()) denied_.back()["agent"] = event.agent;
  }
  // A warning is for a person too, wherever the events go.
  if (!json_ || std::holds_alternative<event::Notice>(event.body)) show(event);
  if (Json line = json_ ? to_json(event) : Json(); !line.is_null()) print(std::move(line));
  if (const auto id = note_pending(event); id && json_) {
    const ToolCall& call = std::get<event::CallFinished>(event.body).call;
    Json line = typed("pending_action", call_fields(call));
    line.update({{"id", *id}, {"call_id", call.id}});
    if (!event.agent.empty()) line["agent"] = event.agent;
    print(std::move(line));
  }
}

void Reporter::show(const Event& event) {
  const std::string line = progress_line(event.body);
  if (!line.empty()) console_.tell(event.agent.empty() ? line : fmt::format("[{}] {}", event.agent, line));
}

void Reporter::print(Json line) {
  if (early_) {
    early_->push_back(std::move(line));
  } else if (printed_) {
    printed_ = console_.print_json(line);
    if (!printed_) on_closed_();
  }
}

void Reporter::begin(const Json& session) {
  const Lock lock(mutex_);
  const auto early = std::exchange(early_, std::nullopt);
  if (early) mode_ = text_at(session, "mode");
  if (!json_ || !early) return;
  print(typed("session", session));
  for (const Json& line : *early) print(line);
}

Result<> Reporter::end(const TurnResult& turn, const Usage& usage, std::string_view output, const Json& check) {
  begin({{"id", nullptr}, {"model", nullptr}, {"mode", nullptr}});  // for a run that never began
  const Lock lock(mutex_);
  if (json_) {
    Json result = {{"status", name_of(turn.status)},
                   {"text", turn.text},
                   {"steps", turn.steps},
                   {"denied", denied_},
                   {"usage", to_json(usage)}};
    if (!check.is_null()) result["check"] = check;
    if (!pending().empty()) result["pending"] = pending();
    if (!pending().empty() && turn.status == Status::success) result["status"] = "pending";
    std::string line = dump(typed("result", std::move(result)));
    if (!output.empty()) splice_member(line, "output", output);
    if (printed_) printed_ = console_.print(line);
  } else if (turn.status == Status::success) {
    printed_ = console_.print(output.empty() ? turn.text : output);
  }
  if (!json_ && !denied_.empty()) {
    // No flag lifts a denial.
    const bool asked =
        std::ranges::any_of(denied_, [](const Json& call) { return at(call, "error") == "approval_required"; });
    console_.tell(
        fmt::format("Refused: {}.{}", counted(denied_.size(), "call"), asked ? ways_to_allow(invocation_, mode_) : ""));
  }
  for (const std::string& id : pending()) {
    console_.tell(fmt::format(
        "A deploy is pending. `adze pending show {0}` lists it; `adze pending approve {0}` publishes it.", id));
  }
  return printed_;
}

}  // namespace adze

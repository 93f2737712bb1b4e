#include "extensions/hooks/hooks.hpp"

#include "base/text.hpp"
#include "extensions/hooks/hook_changes.hpp"

namespace adze {
namespace {

constexpr int most_refused_stops = 3;
constexpr std::size_t most_hooks_in_background = 32;

// A tool's other name counts only where it is spelled out, or `search` would find grep by `local.search`.
bool fits_own_names(const Hook& hook, const CallView& view) {
  const auto spelled_out = [&](std::string_view alias) {
    const std::string name(alias.substr(0, alias.find(':')));
    return hook.matcher.contains(name.substr(0, name.find('.'))) && hook.fits(name);
  };
  // A guard for commands must see those that `process` starts.
  return hook.fits(view.tool->name) || std::ranges::any_of(view.tool->aliases, spelled_out) ||
         (view.effects.command && hook.matcher.contains("shell") && hook.fits("shell"));
}

std::string from_hook(std::string_view event, std::string_view text) {
  return fmt::format("[From the user's {} hook]\n{}", event, trim(text));
}

void tell_model(Inbox& inbox, std::string_view event, std::string_view text) {
  if (!trim(text).empty()) inbox.post_notice(from_hook(event, text), Inbox::Urgency::quiet);
}

}  // namespace

// The agent as a hook meets it. It can be kept by a hook that outlives the call or the turn.
struct Hooks::Speaker {
  std::string name;
  std::string kind;
  Mode mode;
  Host& host;
  std::shared_ptr<Inbox> inbox;
};

Hooks::~Hooks() {
  idle_.request_stop();
  const Deadline give_up = after(Millis(1500));
  for (const Background& each : background_) {
    while (!each.done && Clock::now() < give_up) sleep_until(after(Millis(5)), {});
  }
}

Hooks::Chosen Hooks::hooks_for(std::string_view event, std::optional<std::string_view> subject) const {
  Chosen found;
  for (const Hook& hook : setup_.hooks) {
    // In adze's own dialect these two events have always ignored the matcher.
    const bool any_subject =
        !subject || (hook.dialect == nullptr && (event == "SessionStart" || event == "PreCompact"));
    if (hook.event == event && (any_subject || hook.fits(*subject))) found.push_back(&hook);
  }
  return found;
}

Hooks::Chosen Hooks::hooks_for(std::string_view event, const CallView& view) const {
  Chosen found = hooks_for(event);
  std::erase_if(found, [&](const Hook* hook) {
    const auto holds = [&](const Rule& rule) { return setup_.match(view.tool->name, view.effects).is_caught_by(rule); };
    if (!hook->conditions.empty() && std::ranges::none_of(hook->conditions, holds)) return true;
    return hook->dialect == nullptr ? !fits_own_names(*hook, view)
                                    : std::ranges::none_of(hook->dialect->names_of(view), hook->fits);
  });
  return found;
}

os::Command Hooks::command_of(const Hook& hook) const {
  // In an isolated worker's copy, a guard must find the paths of the calls beneath the project's folder.
  Path project = project_root(folders_.main().root());
  if (!hook.owner.empty() && hook.owner != setup_.project) project /= hook.owner.lexically_relative(setup_.project);
  os::Command command{.arguments = {"bash", "-c", "--", hook.command},
                      .folder_fd = folders_.main().folder().fd(),
                      .environment = hook.variables,
                      .session = setup_.environment};
  command.environment.insert({{"ADZE_PROJECT_DIR", project}, {"CLAUDE_PROJECT_DIR", project}});
  if (!hook.arguments) return command;
  command.arguments = *hook.arguments;
  command.arguments.insert(command.arguments.begin(), hook.command);
  for (std::string& word : command.arguments) {
    for (const auto& [name, value] : command.environment) word = replace_all(word, fmt::format("${{{}}}", name), value);
  }
  return command;
}

void Hooks::start_in_background(std::function<void(const Cancel&)> work) {
  const Lock lock(mutex_);
  background_.remove_if([](const Background& each) { return each.done.load(); });
  if (background_.size() >= most_hooks_in_background) background_.front().thread.request_stop();
  Background& added = background_.emplace_back();
  added.thread = std::jthread([&added, work = std::move(work)](const Cancel& leaving) {
    work(leaving);
    added.done = true;
  });
}

HookVerdict Hooks::run(const Hook& hook, Json input, const Speaker& agent, const Cancel& cancel) {
  const auto watched = watch_(hook.event + " hook", cancel);
  input.update(
      {{"hook_event_name", hook.event},
       {"session_id", setup_.session_id},
       {"cwd", folders_.main().root().native()},
       {"transcript_path", setup_.transcript.native()},
       {"permission_mode", hook.dialect != nullptr ? hook.dialect->name_of(agent.mode) : name_of(agent.mode)}});
  if (!agent.name.empty()) {
    input.update({{"agent", agent.name},
                  {"agent_id", agent.name},
                  {"agent_type", agent.kind.empty() ? "general-purpose" : agent.kind}});
  }
  const auto carry_out = [&hook, agent, command = command_of(hook), text = dump(input) + '\n'](const Cancel& token) {
    const auto finished =
        os::run(command, {.input = text, .timeout = hook.timeout, .keep_bytes = std::size_t{4} << 20}, token);
    HookVerdict verdict = token.stop_requested() ? HookVerdict() : HookVerdict::of(hook, finished);
    for (std::string& notice : verdict.notices) agent.host.on_event({agent.name, event::Notice{std::move(notice)}});
    return verdict;
  };
  if (hook.async) {
    start_in_background([carry_out, &hook, inbox = agent.inbox](const Cancel& leaving) {
      tell_model(*inbox, hook.event, carry_out(leaving).context);
    });
    return {};
  }
  HookVerdict verdict = carry_out(cancel);
  if (verdict.stop && hook.event != "Notification") {
    const Lock lock(mutex_);
    stop_ = verdict.stop;
  }
  return verdict;
}

HookVerdict Hooks::run(const Chosen& hooks, const Json& input, AgentContext& agent, const Cancel& cancel) {
  HookVerdict all;
  for (const Hook* hook : hooks) {
    const Speaker speaker{agent.name, agent.profile.name, agent.profile.mode_under(setup_.mode()), agent.host,
                          agent.inbox};
    if (!cancel.stop_requested()) all.add(run(*hook, input, speaker, cancel));
  }
  return all;
}

Result<> Hooks::before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) {
  if (setup_.hooks.empty() || !agent.profile.leads()) return {};
  idle_.request_stop();
  refused_stops_ = 0;
  {
    const Lock lock(mutex_);
    stop_.reset();
  }
  if (!std::exchange(started_, true)) {
    const bool resumed = !agent.transcript->request().messages.empty();
    const std::string source = resumed ? "resume" : setup_.cleared ? "clear" : "startup";
    for (const Hook* hook : hooks_for("SessionStart", source)) {
      const bool knows_source = hook->dialect != nullptr || resumed;
      const HookVerdict start = run({hook}, {{"source", knows_source ? source : "startup"}}, agent, cancel);
      tell_model(*agent.inbox, "SessionStart", start.output + start.context + start.objection.value_or(""));
    }
  }
  if (prompt == nullptr) return {};
  const HookVerdict submit = run(hooks_for("UserPromptSubmit"), {{"prompt", prompt->text}}, agent, cancel);
  if (const auto why = submit.stop ? submit.stop : submit.objection)
    return fail(Code::denied, "A hook refused the prompt: {}", *why);
  if (cancel.stop_requested()) return cancelled();
  tell_model(*agent.inbox, "UserPromptSubmit", submit.output + submit.context);
  return {};
}

Result<> Hooks::before_request(AgentContext& agent, const Cancel& cancel) {
  if (std::exchange(compacted_, false) && agent.profile.leads()) {
    Chosen hooks = hooks_for("SessionStart", "compact");
    std::erase_if(hooks, [](const Hook* hook) { return hook->dialect == nullptr; });
    const HookVerdict start = run(hooks, {{"source", "compact"}}, agent, cancel);
    const std::string text = start.output + start.context;
    if (!trim(text).empty()) agent.transcript->add({.role = Role::notice, .text = from_hook("SessionStart", text)});
  }
  const Lock lock(mutex_);
  return stop_ ? fail(Code::denied, "A hook ended the turn: {}", *stop_) : Result<>();
}

std::vector<Json> Hooks::inputs_for(const Hook& hook, const CallView& view) const {
  std::vector<Json> inputs(1, {{"tool_name", view.tool->name}, {"tool_input", view.arguments}});
  if (hook.dialect != nullptr) inputs = hook.dialect->inputs_for(view, folders_);
  for (Json& input : inputs) input["tool_use_id"] = view.call.id;
  return inputs;
}

Result<std::optional<Json>> Hooks::before_call(const CallView& view) {
  const CallContext& call = view.context;
  HookVerdict all;
  std::optional<Json> rewritten;
  for (const Hook* hook : hooks_for("PreToolUse", view)) {
    for (const Json& input : inputs_for(*hook, view)) {
      HookVerdict verdict =
          run(*hook, input, {call.agent_name(), call.profile().name, call.mode(), call.host(), call.inbox()},
              call.cancel());
      if (verdict.updated_input.is_object()) {
        if (!rewritten) rewritten = view.arguments;
        if (hook->dialect == nullptr) rewritten = verdict.updated_input;
        if (hook->dialect != nullptr)
          TRY(hook->dialect->update(*rewritten, view, at(input, "tool_input"), verdict.updated_input, folders_));
      }
      all.add(std::move(verdict));
    }
  }
  if (const auto why = all.objection ? all.objection : all.stop)
    return fail(Code::denied, "A hook of the user's refused this call: {}", *why);
  if (all.question) view.context.insist_on_approval("A hook asks about this: " + *all.question);
  tell_model(*call.inbox(), "PreToolUse", all.context);
  return rewritten;
}

// Gives the files that a hook after this call is watched on: those that it wrote, and the latest that others used.
std::vector<std::string> Hooks::note_files(const Effects& effects) {
  constexpr std::size_t most_kept = 32;
  const Lock lock(mutex_);
  if (recent_files_.size() > most_kept) recent_files_.erase(recent_files_.begin(), recent_files_.end() - most_kept);
  for (const auto* paths : {&effects.reads, &effects.writes}) {
    for (const std::string& path : *paths) {
      std::erase(recent_files_, path);
      recent_files_.push_back(path);
    }
  }
  return recent_files_;
}

void Hooks::after_call(const CallView& view, ToolResult& result) {
  const CallContext& call = view.context;
  if (setup_.hooks.empty() || !view.ran || call.cancel().stop_requested()) return;
  const std::vector<std::string> at_stake = note_files(view.effects);
  const bool failed = !trouble_with(result).empty();
  // adze's own PostToolUse has always followed each call that ran.
  Chosen hooks = hooks_for("PostToolUse", view);
  std::erase_if(hooks, [&](const Hook* hook) { return failed && hook->dialect != nullptr; });
  if (failed) std::ranges::copy(hooks_for("PostToolUseFailure", view), std::back_inserter(hooks));
  if (hooks.empty()) return;

  const HookChanges changes(folders_, call.transcript(), at_stake);
  HookVerdict all;
  for (const Hook* hook : hooks) {
    for (Json& input : inputs_for(*hook, view)) {
      input["tool_response"] =
          hook->dialect != nullptr ? hook->dialect->response_for(result, at(input, "tool_input")) : to_json(result);
      if (hook->event != "PostToolUse") input["error"] = result.text;
      all.add(run(*hook, std::move(input),
                  {call.agent_name(), call.profile().name, call.mode(), call.host(), call.inbox()}, call.cancel()));
    }
  }
  if (const std::string diff = changes.accept(); !diff.empty()) {
    result.text += "\n\nA hook of the user's then made this change:\n" + diff;
    result.diff += diff;
  }
  if (all.objection)
    result.text += "\n\nThe call was made, but a hook of the user's objects. Mend this:\n" + *all.objection;
  if (!trim(all.context).empty()) result.text += "\n\n" + from_hook(hooks.back()->event, all.context);
  result.text = to_utf8(std::move(result.text));
}

Result<Objection> Hooks::before_stop(AgentContext& agent, const std::string& answer, const Cancel& cancel) {
  const std::string& kind = agent.profile.name;
  const Chosen hooks = agent.profile.leads()
                           ? hooks_for("Stop")
                           : hooks_for("SubagentStop", kind.empty() ? "general-purpose" : std::string_view(kind));
  const HookVerdict verdict =
      run(hooks, {{"stop_hook_active", refused_stops_ > 0}, {"last_assistant_message", answer}}, agent, cancel);
  if (cancel.stop_requested()) return cancelled();
  if (verdict.stop) agent.notify("A hook ended the turn: " + *verdict.stop);
  if (!verdict.objection || verdict.stop) return std::nullopt;
  if (++refused_stops_ <= most_refused_stops)
    return "A hook of the user's says that the work is not done:\n" + *verdict.objection;
  agent.notify("The Stop hook still objects after three tries: " + excerpt(*verdict.objection, 300));
  return std::nullopt;
}

// It cannot be refused: a session that may not compact could not go on.
Result<> Hooks::before_compaction(AgentContext& agent, bool automatic, const Cancel& cancel) {
  const std::string trigger = automatic ? "auto" : "manual";
  const HookVerdict verdict = run(hooks_for("PreCompact", trigger), {{"trigger", trigger}}, agent, cancel);
  if (verdict.objection) agent.notify("The PreCompact hook says: " + excerpt(*verdict.objection, 300));
  compacted_ = true;
  return cancel.stop_requested() ? cancelled() : Result<>();
}

// In the background, so that the question is not held up. A turn that starts within the delay calls it off.
void Hooks::notify_hooks(AgentContext& agent, std::string_view type, const std::string& message, Millis delay) {
  for (const Hook* hook : hooks_for("Notification", type)) {
    Json input = {{"notification_type", type}, {"message", message}, {"title", "adze"}};
    Hook waited = *hook;
    waited.async = false;
    const Speaker speaker{agent.name, agent.profile.name, setup_.mode(), agent.host, agent.inbox};
    start_in_background([this, waited, input, speaker, delay,
                         idle = delay > Millis(0) ? idle_.get_token() : Cancel()](const Cancel& leaving) {
      if (sleep_until(after(delay), idle)) run(waited, input, speaker, leaving);
    });
  }
}

void Hooks::on_wait(AgentContext& agent, Wait reason, const std::string& about) {
  if (reason == Wait::approval)
    return notify_hooks(agent, "permission_prompt", "adze needs your permission to use " + about, Millis(0));
  notify_hooks(agent, "elicitation_dialog", "adze asks: " + about, Millis(0));
}

void Hooks::after_turn(AgentContext& agent) {
  if (!agent.profile.leads() || !agent.host.attended() || setup_.hooks.empty()) return;
  std::exchange(idle_, std::stop_source()).request_stop();
  notify_hooks(agent, "idle_prompt", "adze is waiting for your input", std::chrono::seconds(60));
}

void Hooks::end_session(AgentContext& agent) {
  const std::string reason = agent.host.attended() ? "prompt_input_exit" : "other";
  if (started_) run(hooks_for("SessionEnd", reason), {{"reason", reason}}, agent, {});
}

}  // namespace adze

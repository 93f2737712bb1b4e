// Commands that move between sessions, or within one.
#include "base/text.hpp"
#include "base/time.hpp"
#include "core/attachments.hpp"
#include "hosts/terminal/session_picker.hpp"
#include "hosts/terminal/slash/commands.hpp"
#include "hosts/terminal/text/diff_lines.hpp"
#include "workspace/undo/session_diff.hpp"
#include "workspace/undo/undo.hpp"

namespace adze::terminal {
namespace {

Result<> leave_for(SlashCall& call, const SessionChoice& session) {
  const auto ends = [](const BackgroundJob& job) { return job.stop != nullptr; };
  if (const auto jobs = static_cast<std::size_t>(std::ranges::count_if(call.conversation.jobs(), ends)); jobs > 0) {
    if (!call.confirm(fmt::format("This stops {}. Go on?", counted(jobs, "background job")))) return cancelled();
  }
  return call.conversation.open(session, call.cancel());
}

// What takes back the changes that were made since the first of `prompts`; nothing where there are none.
Result<std::optional<undo::Plan>> changes_since(SlashCall& call, std::span<const Transcript::Prompt> prompts) {
  std::vector<std::string> ids;
  for (const Transcript::Prompt& prompt : prompts) ids.push_back(prompt.entry_id);
  auto plan = undo::plan_rewind(call.runtime().workspace(), call.agent().transcript->session_id(), ids, call.cancel());
  if (!plan && plan.error().code == Code::not_found) return std::nullopt;
  return TRY(std::move(plan));
}

// The subcommand would take the workspace's latest session where none is named, which may be another one than this.
Result<> run_on_this_session(SlashCall& call) {
  std::vector<std::string> arguments = call.name_and_words();
  const std::vector<std::string> words = TRY(call.command_line(arguments)).invocation.words;
  if (words.size() == 1 && (words[0] == "show" || words[0] == "export")) {
    if (call.runtime().session_path.empty()) return fail(Code::unavailable, "This session is not recorded.");
    arguments.push_back(call.agent().transcript->session_id());
  }
  TRY(call.run_subcommand(arguments));
  return {};
}

}  // namespace

Result<> clear_session(SlashCall& call) {
  TRY(leave_for(call, {}));
  call.tell("This is a new session.");
  return {};
}

Result<> fork_session(SlashCall& call) {
  const std::string original = call.agent().transcript->session_id();
  if (!os::exists(call.runtime().session_path))
    return fail(Code::not_found, "Nothing is recorded that could be copied.");
  TRY(call.agent().transcript->flush());
  TRY(leave_for(call, {SessionChoice::Which::by_id, original, true}));
  if (!call.argument.empty()) TRY(name_session(call.runtime().session_path, join(call.words(), " ")));
  call.tell(fmt::format("This is now session {}, a copy of {}.", call.agent().transcript->session_id(), original));
  return {};
}

Result<> switch_session(SlashCall& call) {
  const std::vector<std::string> words = call.words();
  constexpr std::array actions = {"list", "show", "export", "delete"};
  if (call.name == "sessions" && !words.empty() &&
      (std::ranges::count(actions, words[0]) > 0 || words[0].starts_with('-'))) {
    return run_on_this_session(call);
  }
  return leave_for(call, {SessionChoice::Which::by_id,
                          words.empty() ? TRY(pick_session(call.runtime().workspace().root(),
                                                           call.runtime().session_path, call.bridge, call.cancel()))
                                        : join(words, " ")});
}

Result<> rename_session(SlashCall& call) {
  if (call.runtime().session_path.empty())
    return fail(Code::unavailable, "This session is not recorded, so it needs no name.");
  const std::string name =
      call.argument.empty() ? TRY(call.ask_line("What shall this session be called?")) : join(call.words(), " ");
  TRY(name_session(call.runtime().session_path, name));
  const bool is_plain = name.find_first_of(" '\"$`\\;&|<>()*?!#~") == std::string::npos;
  call.tell(fmt::format("`adze --resume {}` now finds this session.",
                        is_plain ? name : "'" + replace_all(name, "'", "'\\''") + "'"));
  return {};
}

Result<> rewind_session(SlashCall& call) {
  Transcript& transcript = *call.agent().transcript;
  const std::vector<Transcript::Prompt> prompts = transcript.prompts();
  if (prompts.empty()) return fail(Code::not_found, "There is no prompt to go back to.");
  Choice::Spec spec{.question = "Go back to just before which prompt?", .start = prompts.size() - 1};
  for (const auto& prompt : prompts) spec.options.push_back(excerpt(typed_part(prompt.text), 70));
  const auto later = std::span(prompts).subspan(TRY(call.choose(std::move(spec))));

  enum What : std::uint8_t { both, conversation, files };
  std::size_t what = conversation;
  const std::optional<undo::Plan> plan = TRY(changes_since(call, later));
  if (plan) {
    TRY(call.print(plan->text));
    what = TRY(call.choose({.question = "What shall go back?",
                            .options = {"The conversation and the files", "The conversation", "The files"}}));
  }
  if (plan && what != conversation) {
    TRY(call.print(TRY(undo::carry_out(call.runtime().workspace(), *plan, call.cancel())).text));
  }
  if (what == files) return {};
  TRY(transcript.rewind(later[0].entry_id));
  call.tell(plan && what == conversation ? "The conversation is back at that point. The files stay as they are."
                                         : "The conversation is back at that point.");
  call.bridge.post(mail::Draft{std::string(typed_part(later[0].text))});
  return {};
}

Result<> show_changes(SlashCall& call) {
  const undo::SessionDiff diff =
      TRY(undo::session_diff(call.runtime().workspace(), call.agent().transcript->session_id(), call.cancel()));
  if (diff.summary.empty()) {
    call.tell("This session has changed no file.");
    return {};
  }
  TRY(call.print(diff.summary));
  if (call.words() != std::vector<std::string>{"--stat"})
    call.bridge.print(show_diff(diff.unified, FileNames::always).lines);
  return {};
}

Result<> undo_changes(SlashCall& call) {
  std::vector<std::string> arguments = call.words();
  if (call.name == "redo") arguments.emplace_back("--redo");
  arguments.insert(arguments.begin(), "undo");
  TRY(call.run_subcommand(arguments));
  return {};
}

}  // namespace adze::terminal

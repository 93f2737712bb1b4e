#include "hosts/commands/table.hpp"
#include "app/knowledge.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "core/attachments.hpp"
#include "hosts/commands/review.hpp"
#include "hosts/terminal/slash/commands.hpp"
#include "hosts/terminal/text/markdown.hpp"
#include "workspace/names.hpp"

namespace adze::terminal {
namespace {

Result<> leave_adze(SlashCall& call) {
  call.bridge.post(mail::Quit{});
  return {};
}

Result<> compact_session(SlashCall& call) {
  call.bridge.post(mail::Progress{"Compacting"});
  return call.runtime().lead->compact(call.argument, call.cancel());
}

// The text is a sentence, which may well speak of a flag. Only the subcommand's own count as flags.
Result<> manage_memory(SlashCall& call) {
  const std::vector<std::string> words = call.words();
  if (words.size() < 3 || (words[0] != "add" && words[0] != "search")) return run_namesake(call);
  const Subcommand memory = memory_command();
  std::vector<std::string> arguments = {"memory", words[0]};
  std::vector<std::string> text = {"--"};
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string name = words[i].starts_with("--") ? words[i].substr(2, words[i].find('=') - 2) : "";
    const auto flag = std::ranges::find(memory.flags, name, &Flag::name);
    (flag == memory.flags.end() ? text : arguments).push_back(words[i]);
    const bool value_follows = flag != memory.flags.end() && !flag->value_name.empty() && !words[i].contains('=');
    if (value_follows && i + 1 < words.size()) arguments.push_back(words[++i]);
  }
  arguments.insert(arguments.end(), text.begin(), text.end());
  TRY(call.run_subcommand(arguments));
  return {};
}

Result<> write_instructions(SlashCall& call) {
  call.send(std::string(trim(prompt_text("hosts/terminal/slash/init.md") + "\n\n" + call.argument)));
  return {};
}

Lines finding_lines(const review::Finding& finding) {
  constexpr int table_width = 72;
  const Style colour = finding.reaches("high") ? style::bad : finding.reaches("medium") ? style::caution : style::faint;
  Lines lines = {Line(finding.severity, colour).add(" ").add(excerpt(finding.title, 300), style::strong).hang(2),
                 Line(fmt::format("{}:{}", escaped_name(finding.path), finding.line), style::accent)};
  extend(lines, markdown_lines(finding.body, table_width));
  lines.emplace_back();
  return lines;
}

Result<> review_changes(SlashCall& call) {
  Invocation invocation = TRY(call.command_line(call.name_and_words())).invocation;
  if (!invocation.has("model") && !invocation.has("provider")) invocation.options.model = call.runtime().model;
  invocation.options.meter = call.agent().meter;
  invocation.options.quiet_start = true;
  call.bridge.post(mail::Progress{"Reviewing"});
  const auto findings = TRY(
      review_and_print(invocation, call, [&](const review::Finding& each) { call.bridge.print(finding_lines(each)); }));
  if (findings.empty()) return {};
  std::string news = "The user had the changes reviewed, and has read this:\n" + review::as_text(findings);
  // The inbox is not stored, and the user may leave now and have the findings mended after a resume.
  if (Transcript& transcript = *call.agent().transcript; transcript.prompts().empty()) {
    call.tell_model(std::move(news));
  } else {
    transcript.add({.role = Role::notice, .text = std::move(news)});
  }
  return {};
}

Result<> add_directory(SlashCall& call) {
  const std::vector<std::string> words = call.words();
  if (!words.empty()) TRY(call.conversation.add_folder(words.size() == 1 ? words.front() : call.argument));
  std::vector<std::string> lines = {call.runtime().workspace().root().native() + " (the workspace)"};
  for (const FolderSet::Added& added : call.runtime().folders().added())
    lines.push_back(added.root.native() + (added.access == Access::read ? " (read only)" : ""));
  return call.print(join(lines, "\n"));
}

}  // namespace

// Rows that depend on the session, such as one for each skill, are appended to the fixed ones.
std::vector<SlashCommand> slash_commands(const Runtime* runtime) {
  using enum SlashCommand::When;
  std::vector<SlashCommand> table = {
      {"help", "", "List the commands and keys", show_help, even_at_start},
      {"mode", "[MODE]", "Change what runs without a question", change_mode, any_time},
      {"model", "[PROVIDER] [NAME]", "Change the model", change_model},
      {"effort", "[LEVEL]", "Change how hard the model thinks", change_effort},
      {"compact", "[FOCUS]", "Summarise the conversation to make room", compact_session},
      {"context", "", "Show what fills the model's window", show_context, any_time},
      {"usage", "", "Show tokens and cost", show_usage, any_time},
      {"todo", "", "Show the checklist", show_checklist, any_time},
      {"diff", "[--stat]", "Show what this session has changed", show_changes},
      {"undo", "[--step | PATH | --list | --to ID]", "Take back the latest turn's changes to files", undo_changes},
      {"redo", "", "Take the latest undo back", undo_changes},
      {"rewind", "", "Go back to an earlier prompt", rewind_session},
      {"fork", "[NAME]", "Go on in a copy of this session", fork_session},
      {"clear", "", "Start a new session", clear_session},
      {"sessions", "[list|show|export|delete]", "Manage sessions", switch_session},
      {"memory", "[add TEXT | confirm ID | …]", "List or change what is remembered", manage_memory},
      {"skills", "[enable|disable NAME]", "List the skills, or switch one", run_namesake},
      {"extensions", "[enable|disable NAME]", "Switch compaction, truncation, retry or repetition", run_namesake},
      {"deploy", "[on|off|list|remove NAME|pending]", "Switch publishing, or see what is public", manage_deploys},
      {"jobs", "[list|wait|cancel ID|tell ID TEXT]", "List, stop or steer what runs, or collect media", manage_jobs,
       any_time_when_quick},
      {"media", "[CATEGORY on|off]", "Switch images, speech, music, sound or video", manage_media},
      {"mcp", "[restart|login NAME]", "Show the MCP servers, restart one, or sign in", manage_mcp},
      {"permissions", "[revoke RULE]", "Show what is allowed and denied, or take a grant back", change_permissions},
      {"copy", "", "Copy the last reply", copy_reply, any_time},
      {"quit", "", "Leave", leave_adze, even_at_start},
  };
  // These came after users could have commands of their own, and so give way to one of the same name.
  const std::vector<SlashCommand> later = {
      {"add-dir", "[DIR]", "Also work in another folder, or list the folders", add_directory},
      {"review", "[--base REF] [FOCUS]", "Have a fresh agent look for faults in the changes", review_changes},
      {"resume", "[NAME]", "Resume another session", switch_session},
      {"rename", "[NAME]", "Name this session", rename_session},
      {"status", "", "Show the session, the model and the folders", show_status, any_time},
      {"init", "", "Have the model write a first AGENTS.md", write_instructions},
      {"doctor", "", "Say what is configured, reachable and missing", run_namesake},
      {"settings", "", "Show the settings that hold here", run_namesake},
      {"agents", "", "List the named agents", run_namesake},
      {"worktrees", "[apply|remove NAME]", "List the worktrees, or merge or remove one", run_namesake},
  };
  if (runtime != nullptr) {
    const skills::Library library = find_skills(runtime->settings, runtime->lead->place->project());
    for (const skills::Skill& skill : library.all()) {
      if (!skill.enabled || !skill.for_user) continue;
      const std::string usage = skill.argument_hint.empty() ? "[WORDS]" : excerpt(skill.argument_hint, 60);
      table.push_back({skill.name, usage, excerpt(skill.description, 60), send_as_prompt});
      const bool is_qualified = skill.name.contains(':') && library.find(skill.short_name) == &skill;
      if (is_qualified) table.push_back({skill.short_name, usage, "The same as /" + skill.name, send_as_prompt});
    }
  }
  std::ranges::copy_if(later, std::back_inserter(table), [&](const SlashCommand& row) {
    return std::ranges::count(table, row.name, &SlashCommand::name) == 0;
  });
  return table;
}

}  // namespace adze::terminal

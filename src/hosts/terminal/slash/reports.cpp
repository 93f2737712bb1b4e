// Commands that only tell something.
#include "base/text.hpp"
#include "extensions/instructions.hpp"
#include "hosts/terminal/screen/call_lines.hpp"
#include "hosts/terminal/slash/commands.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

Line labelled(Line label, std::string_view value, int column) {
  return std::move(label.add(" ").pad(column).add(value).hang(column));
}

Line figure(std::string_view label, std::string_view value) { return labelled(Line(label, style::faint), value, 14); }

}  // namespace

Result<> show_help(SlashCall& call) {
  constexpr int column = 26;
  Lines lines;
  for (const SlashCommand& command : slash_commands(call.conversation.runtime().get())) {
    Line name(fmt::format("/{} ", command.name), style::accent);
    name.add(command.usage, style::faint).hang(2);
    if (name.width() >= column) lines.push_back(std::exchange(name, {}));
    lines.push_back(labelled(name, excerpt(command.summary, 200), column));
  }
  lines.emplace_back();
  const auto runtime = call.conversation.runtime();
  auto key_help =
      Keymap::with(runtime ? runtime->settings.get("terminal.keys") : Json()).value_or(Keymap::defaults()).help();
  key_help.insert(key_help.end(), {{"@FILE, @FILE:2-9, @DIR/", "Attach a file, some lines, an image or a listing"},
                                   {"!COMMAND", "Run a command yourself"}});
  for (const auto& [key, meaning] : key_help) lines.push_back(labelled(Line(key, style::accent), meaning, column));
  call.bridge.print(std::move(lines));
  return {};
}

Result<> show_context(SlashCall& call) {
  constexpr int bar_width = 24;
  const Transcript& transcript = *call.agent().transcript;
  const Request request = transcript.request();
  const std::int64_t used = transcript.context_tokens();
  const std::int64_t window = std::max<std::int64_t>(call.conversation.standing().context_window, 1);
  const int filled = static_cast<int>(std::min<std::int64_t>(bar_width, (used * bar_width + window - 1) / window));
  Line bar(replace_all(rule(filled), "─", "━"), style::accent);
  Lines lines = {bar.add(rule(bar_width - filled), style::faint)
                     .add(fmt::format(" {} of {} tokens", token_text(used), token_text(window)))};

  std::map<std::string_view, std::size_t> bytes;
  if (request.prefix) {
    bytes["Instructions"] = request.prefix->system.size();
    for (const ToolSpec& tool : request.prefix->tools)
      bytes["Tools"] += tool.description.size() + tool.parameters.size();
  }
  for (const auto& message : request.messages) {
    constexpr std::array kinds = {"Your prompts", "Notices", "Replies", "Results"};
    std::size_t& sum = bytes[kinds[std::to_underlying(message->role)]];
    sum += message->text.size();
    for (const ToolCall& made : message->calls) sum += made.arguments.size();
  }
  // The provider counts only the whole, so the parts are shares of it by size.
  std::size_t all = 1;
  for (const auto& [kind, size] : bytes) all += size;
  for (const auto& [kind, size] : bytes) {
    lines.push_back(figure(kind, "about " + token_text(static_cast<std::int64_t>(used * size / all))));
  }
  for (const std::string& file : call.runtime().lead->instructions->loaded()) lines.push_back(figure("Loaded", file));
  call.bridge.print(std::move(lines));
  return {};
}

Result<> show_status(SlashCall& call) {
  const Runtime& runtime = call.runtime();
  const Standing now = call.conversation.standing();
  const std::string name = runtime.session_path.empty() ? "not recorded" : session_name(runtime.session_path);
  Lines lines = {figure("Session", fmt::format("{} {}", call.agent().transcript->session_id(), name)),
                 figure("Model", fmt::format("{} of {}", now.model, runtime.model.load()->provider())),
                 figure("Mode", name_of(now.mode)), figure("Workspace", runtime.workspace().root().native())};
  if (!runtime.options.origin.empty()) lines.push_back(figure("Worktree of", runtime.options.origin.native()));
  for (const FolderSet::Added& added : runtime.folders().added())
    lines.push_back(figure(added.access == Access::read ? "Reads" : "Also", added.root.native()));
  call.bridge.print(std::move(lines));
  return show_usage(call);
}

Result<> show_usage(SlashCall& call) {
  const Usage usage = call.conversation.standing().usage;
  call.bridge.print({
      figure("Input", fmt::format("{} tokens, {} of them cached", usage.input_tokens, usage.cached_tokens)),
      figure("Output", fmt::format("{} tokens", usage.output_tokens)),
      figure("Cost", usage.cost_usd ? fmt::format("${:.4f}", *usage.cost_usd) : "not known"),
  });
  return {};
}

Result<> show_checklist(SlashCall& call) {
  Lines lines = checklist_lines(call.agent().transcript->state("todo"));
  lines.empty() ? call.tell("There is no checklist.") : call.bridge.print(std::move(lines));
  return {};
}

Result<> copy_reply(SlashCall& call) {
  const Messages messages = call.agent().transcript->request().messages;
  const auto reply = std::find_if(messages.rbegin(), messages.rend(), [](const auto& message) {
    return message->role == Role::assistant && !message->text.empty();
  });
  if (reply == messages.rend()) return fail(Code::not_found, "There is no reply to copy yet.");
  call.bridge.post(mail::Copy{(*reply)->text});
  return {};
}

}  // namespace adze::terminal

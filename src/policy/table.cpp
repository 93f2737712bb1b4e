#include "policy/table.hpp"

#include <algorithm>
#include <array>
#include "base/text.hpp"

namespace adze {
namespace {

enum class Row : std::uint8_t {
  plan_safe_read,
  other_read,
  plan_write,
  guarded_write,
  overwrite,
  observing_command,
  command,
  observing_process,
  worker,
  publish,
  other,
};

Verdict table_cell(Row row, Mode mode) {
  using enum Verdict;
  // clang-format off
  constexpr auto table = std::to_array<std::array<Verdict, 5>>({
      // normal plan   orchestrate auto  yolo
      {allow,   allow, allow,    allow,  allow},  // plan_safe_read
      {allow,   deny,  deny,     allow,  allow},  // other_read
      {ask,     ask,   ask,      allow,  allow},  // plan_write
      {ask,     deny,  ask,      allow,  allow},  // guarded_write
      {ask,     deny,  ask,      review, allow},  // overwrite
      {ask,     ask,   deny,     allow,  allow},  // observing_command
      {ask,     ask,   deny,     review, allow},  // command
      {ask,     deny,  deny,     allow,  allow},  // observing_process
      {ask,     deny,  ask,      review, allow},  // worker
      {ask,     deny,  deny,     ask,    ask},    // publish
      {ask,     deny,  deny,     review, allow},  // other
  });
  // clang-format on
  return table[std::to_underlying(row)][std::to_underlying(mode)];
}

bool is_plan_file(std::string_view path) {
  constexpr std::string_view folder = "docs/plan/";
  if (!path.starts_with(folder)) return false;
  path.remove_prefix(folder.size());
  return path.ends_with(".md") && path != ".md" && !path.contains('/');
}

Row row_of(const Effects& effects, Mode mode) {
  if (effects.tier == Tier::read) return effects.plan_safe ? Row::plan_safe_read : Row::other_read;
  if (effects.tier == Tier::publish) return Row::publish;
  if (effects.tier == Tier::write && effects.guarded) {
    const bool fenced = !effects.writes.empty() && std::ranges::all_of(effects.writes, is_plan_file);
    if (fenced && mode == Mode::plan) return Row::plan_write;
    return effects.overwrites ? Row::overwrite : Row::guarded_write;
  }
  if (effects.tier != Tier::execute) return Row::other;
  if (!effects.command) return effects.delegates ? Row::worker : Row::other;
  const bool observing = effects.danger == Danger::observing;
  if (effects.command->background) return observing ? Row::observing_process : Row::other;
  return observing ? Row::observing_command : Row::command;
}

std::string_view denial_by(Mode mode) {
  if (mode == Mode::orchestrate)
    return "In orchestrate mode you only read and make basic edits. Give this to a subagent.";
  return "Plan mode only reads, and writes plans as docs/plan/NAME.md. Put this step into the plan.";
}

// Empty for a call that is not risky.
std::string risk_of(const Effects& effects) {
  if (effects.danger == Danger::risky) return std::string(trim("This is risky. " + effects.why));
  const auto setting = std::ranges::find_if(effects.writes, is_own_setting);
  if (effects.tier == Tier::read || setting == effects.writes.end()) return "";
  return fmt::format("This is risky. It changes adze's own settings ({}).", excerpt(*setting, 200));
}

Ruling refusal(std::string reason) { return {{Verdict::deny, std::move(reason)}}; }

}  // namespace

bool is_own_setting(std::string_view path) {
  // In any folder, which may be another session's workspace; in any case, as some file systems ignore it.
  const std::string framed = "/" + ascii_lower(path) + "/";
  const bool borrowed = framed.ends_with("/.claude/") || framed.contains("/.claude/hooks/") ||
                        (framed.contains("/.claude/settings") && framed.ends_with(".json/"));
  return borrowed || framed.contains("/.adze/") || framed.ends_with("/.mcp.json/");
}

Ruling rule_by_mode(const Effects& effects, const Caller& caller) {
  if (effects.danger == Danger::destructive) {
    return refusal(std::string(trim("No mode runs this: if it is really wanted, the user must do it. " + effects.why)));
  }
  const Mode mode = caller.mode;
  const Verdict verdict = table_cell(row_of(effects, mode), mode);
  if (verdict == Verdict::deny) return refusal(std::string(denial_by(mode)));

  const bool leaves_sandbox = effects.command && effects.command->unsandboxed;
  const bool command_in_plan = effects.command && effects.tier != Tier::read && mode == Mode::plan;
  if (command_in_plan && leaves_sandbox) return refusal("In plan mode no command leaves the sandbox.");
  if (command_in_plan && !caller.attended) {
    return refusal(
        "In plan mode a command needs a person's approval, and nobody is here. Use read_file, grep and glob.");
  }
  if (std::string risk = mode == Mode::yolo ? "" : risk_of(effects); !risk.empty()) {
    return {{.verdict = Verdict::ask, .reason = std::move(risk), .needs_person = true}};
  }
  if (effects.tier == Tier::publish) {
    return {{.verdict = Verdict::ask, .reason = "Publishing always needs approval.", .needs_person = true}};
  }
  if (command_in_plan) return {{Verdict::ask, "In plan mode each command needs approval."}};
  if (leaves_sandbox) return {{Verdict::ask, "The command would run outside the sandbox."}, true};
  if (verdict == Verdict::allow) return {{verdict, "It is allowed."}};
  if (verdict == Verdict::review) return {{verdict, "In auto mode a model reviews this first."}, true};
  return {{verdict, fmt::format("This needs approval in {} mode.", name_of(mode))}, true};
}

}  // namespace adze

#include "policy/rule_match.hpp"

#include "base/text.hpp"
#include "core/alias.hpp"

namespace adze {
namespace {

Fences::Test fence_of(const Path& root, std::vector<Rule> rules, Rule::Kind kind) {
  std::erase_if(rules, [&](const Rule& rule) { return rule.kind != kind || !rule.paths; });
  if (rules.empty()) return {};
  return [root, prefix = (root / "").native(), rules = std::move(rules)](std::string_view beneath) {
    const std::string path = prefix + std::string(beneath);
    return std::ranges::any_of(rules, [&](const Rule& rule) { return rule.paths->denies(path, root); });
  };
}

}  // namespace

Fences fences_for(const Path& original, std::span<const Rule> denied, std::span<const Rule> asked) {
  const std::vector<Rule> refusing(denied.begin(), denied.end());
  std::vector<Rule> both = refusing;
  both.insert(both.end(), asked.begin(), asked.end());
  return {.unreadable = fence_of(original, refusing, Rule::Kind::read),
          .unsearchable = fence_of(original, both, Rule::Kind::read),
          .unwritable = fence_of(original, refusing, Rule::Kind::edit)};
}

bool RuleMatch::names_tool(const Rule& rule) const {
  if (rule.kind == Rule::Kind::fetch) return rule.fits_host(effects_.host);
  if (rule.kind == Rule::Kind::agent)
    return effects_.delegates && ascii_lower(effects_.agent) == ascii_lower(rule.pattern);
  if (rule.kind == Rule::Kind::edit) return !rule.paths && edits_files();
  if (rule.kind == Rule::Kind::observe)
    return effects_.command && effects_.danger == Danger::observing && !effects_.command->unsandboxed;
  if (rule.kind != Rule::Kind::tool) return false;

  if (rule.pattern.starts_with("mcp__"))
    return fits_wildcards(rule.pattern, tool_) || tool_.starts_with(rule.pattern + "__");
  if (const auto called = tools_.find(tool_); called && answers_to(**called, rule.pattern)) return true;
  const auto named = tools_.find(rule.pattern);
  const std::string& name = named ? (*named)->name : rule.pattern;
  // A rule about the shell holds for whichever tool runs the command line.
  return name == tool_ || (name == "shell" && effects_.command);
}

std::vector<Path> RuleMatch::paths(Access access) const {
  const bool writes = access == Access::write;
  std::vector<Path> all;
  for (const auto* names :
       {writes ? &effects_.writes : &effects_.reads, writes ? &effects_.also_writes : &effects_.also_reads}) {
    for (const std::string& name : *names)
      all.push_back((folders_.main().root() / name / "").lexically_normal().parent_path());
  }
  return all;
}

bool RuleMatch::changes(const Path& place) const {
  return std::ranges::any_of(paths(Access::write), [&](const Path& path) { return is_within(path, place); });
}

bool RuleMatch::is_caught_by(const Rule& rule) const {
  if (rule.paths || !rule.only_in.empty()) {
    std::vector<Path> touched = paths(Access::write);
    // What may not be read may not be changed either.
    if (rule.kind != Rule::Kind::edit) std::ranges::move(paths(Access::read), std::back_inserter(touched));
    const auto fits = [&](const Path& path) {
      if (!rule.only_in.empty() && !is_within(path, rule.only_in)) return false;
      const Workspace* holder = folders_.holder_of(path);
      return !rule.paths || rule.paths->denies(path.native(), holder != nullptr ? holder->root() : Path());
    };
    const bool any = std::ranges::any_of(touched, fits);
    if (rule.paths || !any) return any;
  }
  if (names_tool(rule)) return true;
  if (!effects_.command) return false;
  // A pattern such as `curl * | sh` spans several commands.
  if (rule.kind == Rule::Kind::line && fits_wildcards(rule.pattern, trim(effects_.command->line))) return true;
  return std::ranges::any_of(effects_.command->parts, [&](const CommandPart& part) { return rule.denies(part); });
}

bool RuleMatch::grants_paths(std::span<const Rule> granted) const {
  const auto is_granted = [&](const Path& path) {
    return std::ranges::any_of(granted, [&](const Rule& rule) {
      return rule.kind == Rule::Kind::edit && rule.paths && rule.paths->grants(path.native());
    });
  };
  return edits_files() && std::ranges::all_of(paths(Access::write), is_granted);
}

std::optional<std::vector<std::string>> RuleMatch::missing_among(std::vector<Rule> granted) const {
  if (std::ranges::any_of(granted, [&](const Rule& rule) { return names_tool(rule); }) || grants_paths(granted)) {
    return std::vector<std::string>();
  }
  if (effects_.command) return missing_for_command(std::move(granted));
  return std::vector{std::string(edits_files() ? "edit" : tool_)};
}

std::optional<std::vector<std::string>> RuleMatch::missing_for_command(std::vector<Rule> granted) const {
  constexpr std::size_t most_suggestions = 16;
  const CommandEffects& command = *effects_.command;
  std::vector<std::string> missing;
  const auto is_this_line = [&](const Rule& rule) {
    return rule.kind == Rule::Kind::line && !rule.pattern.contains('*') && rule.pattern == trim(command.line) &&
           !command.has_environment;
  };
  if (std::ranges::any_of(granted, is_this_line)) return missing;
  if (!command.grantable || command.parts.empty()) return std::nullopt;

  const auto is_granted = [&](const CommandPart& part) {
    return std::ranges::any_of(granted, [&](const Rule& rule) { return rule.grants(part); });
  };
  const bool any_needs_rule = std::ranges::any_of(command.parts, &CommandPart::needs_rule);
  const auto is_safe_alone = [&](const CommandPart& part) { return !part.looks_unconfined || is_granted(part); };
  if (!any_needs_rule && std::ranges::any_of(command.parts, is_granted) &&
      std::ranges::all_of(command.parts, is_safe_alone))
    return missing;
  if (command.would_observe && std::ranges::count(granted, Rule::Kind::observe, &Rule::kind) == 0)
    return std::vector<std::string>{"observe"};
  for (const CommandPart& part : command.parts) {
    if ((any_needs_rule && !part.needs_rule) || is_granted(part)) continue;
    if (missing.size() == most_suggestions) return std::nullopt;
    missing.push_back(granted.emplace_back(rule_for(part)).text());
  }
  return missing;
}

}  // namespace adze

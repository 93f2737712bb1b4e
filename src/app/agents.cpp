#include "app/agents.hpp"

#include "app/compat/names.hpp"
#include "app/compat/places.hpp"
#include "app/knowledge.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "core/alias.hpp"
#include "workspace/front_matter.hpp"
#include "workspace/setup_files.hpp"

namespace adze {
namespace {

// Whether an entry of `tools` or `disallowedTools` is about that tool, be it whole or with brackets.
bool entry_names(std::string_view entry, const Tool& tool) {
  const std::string head(entry.substr(0, entry.find('(')));
  if (head.starts_with("mcp__")) return fits_wildcards(head, tool.name) || tool.name.starts_with(head + "__");
  const bool own_rule = head != entry && ((head == "read" && tool.name == "read_file") ||
                                          (head == "edit" && tool.name.starts_with("edit_")) ||
                                          (head == "fetch" && tool.name == "web_fetch"));
  return head == "*" || own_rule || answers_to(tool, head) ||
         std::ranges::count(compat::tools_named(head), tool.name) > 0;
}

bool is_narrowed(std::string_view entry) { return entry.contains('(') && !entry.ends_with("(*)"); }

bool agent_has(const AgentDefinition& agent, const Tool& tool) {
  const auto removes = [&](const std::string& entry) { return !is_narrowed(entry) && entry_names(entry, tool); };
  if (std::ranges::any_of(agent.disallowed, removes)) return false;
  const auto brings = [&](const std::string& entry) {
    // A server's tool is reached through these two.
    return entry_names(entry, tool) ||
           (entry.starts_with("mcp__") && (tool.name == "mcp_search_tools" || tool.name == "mcp_select_tool"));
  };
  // Without that one, the middle of a long result would be lost.
  return !agent.tools || tool.name == "read_tool_result" || std::ranges::any_of(*agent.tools, brings);
}

// What the brackets in its lists allow and forbid, as in `Bash(git diff:*)`.
std::optional<std::string> reason_against(const AgentDefinition& agent, const UserPolicy& policy, const Path& project,
                                          std::string_view name, const Effects& effects) {
  const RuleMatch call = policy.match(name, effects);
  const auto rules_of = [&](const std::string& entry) {
    // `Agent(a, b)` is a list.
    const bool listing = entry.starts_with("Agent(") || entry.starts_with("Task(");
    std::vector<Rule> rules;
    const std::string each = listing ? replace_all(entry, ",", ")\nAgent(") : entry;
    for (const std::string_view text : split(each, '\n')) {
      if (auto rule = compat::parse_rule(text, compat::RuleUse::restricts, project, project))
        rules.push_back(std::move(*rule));
    }
    return rules;
  };
  const auto catches = [&](const Rule& rule) { return call.is_caught_by(rule); };
  for (const std::string& entry : agent.disallowed) {
    if (is_narrowed(entry) && std::ranges::any_of(rules_of(entry), catches))
      return fmt::format("The agent {} may not use {}.", agent.name, entry);
  }

  std::vector<Rule> allowed;
  std::vector<std::string> narrowed;
  for (const std::string& entry : agent.tools.value_or(std::vector<std::string>())) {
    if (!entry_names(entry, {.name = std::string(name)})) continue;
    if (!is_narrowed(entry)) return std::nullopt;
    narrowed.push_back(entry);
    std::ranges::move(rules_of(entry), std::back_inserter(allowed));
  }
  const auto missing = call.missing_among(allowed);
  if (narrowed.empty() || (missing && missing->empty()) ||
      (effects.tier == Tier::read && (name == "process" || std::ranges::any_of(allowed, catches))))
    return std::nullopt;
  return fmt::format("The agent {} may use `{}` only for {}.", agent.name, name, join(narrowed, ", "));
}

}  // namespace

Result<AgentDefinition> parse_agent(std::string_view content, const Path& file) {
  const FrontMatter front = TRY(FrontMatter::of(content));
  if (!front.is_present())
    return fail(Code::failed, "It has no front matter: `name` and `description` between two `---` lines, at the top");
  const std::string name = front.text("name");
  AgentDefinition agent{.name = replace_all(excerpt(name.empty() ? file.stem().native() : name, 128), " ", "-"),
                        .description = front.text("description"),
                        .file = file,
                        .prompt = std::string(trim(content.substr(front.body_offset()))),
                        .disallowed = front.list("disallowedtools", ", "),
                        .model = front.text("model"),
                        .plans_only = ascii_lower(front.text("permissionmode")) == "plan",
                        .isolated = ascii_lower(front.text("isolation")) == "worktree",
                        .has_hooks = front.has("hooks")};
  if (agent.description.empty()) return fail(Code::failed, "Its front matter has no `description`");
  if (front.has("tools") && !front.text("tools").empty()) agent.tools = front.list("tools", ", ");
  if (front.has("maxturns")) {
    const std::int64_t turns = parse_integer(front.text("maxturns")).value_or(0);
    if (turns <= 0) return fail(Code::failed, "Its `maxTurns` must be a whole number above 0");
    agent.max_steps = static_cast<int>(std::min<std::int64_t>(turns, 10'000));
  }
  return agent;
}

Agents::Agents(const Settings& settings, const Workspace& project, bool named) {
  for (const auto& [folder, within] :
       !settings.is_bare() || named ? setup_folders(settings, project) : SetupFolders()) {
    for (const char* name : compat::agent_folders) scan(folder / name, within);
  }
  for (const auto& plugin : settings.brought().plugins) scan(plugin.folder / "agents", nullptr, &plugin);
  if (auto explore = parse_agent(embedded("app/prompts/explore.md"), ""); explore && find(explore->name) == nullptr)
    agents_.push_back(std::move(*explore));
  std::ranges::sort(agents_, {}, &AgentDefinition::name);
}

void Agents::scan(const Path& folder, const Workspace* project, const compat::Brought::Plugin* plugin) {
  for (const Path& file : find_setup_files(folder, ".md")) {
    const auto content = read_setup_file(file, project);
    auto agent = content ? parse_agent(*content, file) : std::unexpected(content.error());
    if (!agent) {
      const std::string& why = agent.error().message;
      warnings_.push_back(
          fmt::format("The agent {} was skipped. {}{}", file.native(), why, why.ends_with('.') ? "" : "."));
      continue;
    }
    agent->of_project = project != nullptr;
    if (plugin != nullptr) {
      agent->name = fmt::format("{}:{}", plugin->name, agent->name);
      agent->prompt = replace_all(agent->prompt, "${CLAUDE_PLUGIN_ROOT}", plugin->folder.native());
    }
    const auto same =
        std::ranges::find(agents_, ascii_lower(agent->name), [](const auto& each) { return ascii_lower(each.name); });
    if (same == agents_.end()) agents_.push_back(std::move(*agent));
  }
}

const AgentDefinition* Agents::find(std::string_view name) const {
  const std::string wanted = ascii_lower(trim(name));
  auto found = std::ranges::find(agents_, wanted, [](const auto& agent) { return ascii_lower(agent.name); });
  if (found == agents_.end())
    found = std::ranges::find_if(agents_,
                                 [&](const auto& agent) { return ascii_lower(agent.name).ends_with(':' + wanted); });
  return found == agents_.end() ? nullptr : &*found;
}

std::string Agents::catalogue() const {
  // Some projects have hundreds, with pages of examples in each description.
  const std::size_t each =
      std::clamp<std::size_t>((std::size_t{24} << 10) / std::max<std::size_t>(agents_.size(), 1), 80, 600);
  std::string lines;
  for (const AgentDefinition& agent : agents_)
    lines += fmt::format("\n- {}: {}", agent.name, excerpt(agent.description, each));
  return lines;
}

Result<const AgentDefinition*> Agents::named(std::string_view name) const {
  const AgentDefinition* agent = find(name);
  if (agent == nullptr) {
    std::vector<std::string> names;
    std::ranges::transform(agents_, std::back_inserter(names), &AgentDefinition::name);
    return fail(Code::invalid_arguments, "There is no agent `{}`. There are: {}.", excerpt(name, 80),
                excerpt(join(names, ", "), 2000));
  }
  return agent;
}

Profile profile_of(const AgentDefinition& agent, const UserPolicy& policy, const Path& project) {
  return {.name = agent.name,
          .prompt = agent.prompt,
          .model = agent.model,
          .max_steps = agent.max_steps,
          .plans_only = agent.plans_only,
          .isolated = agent.isolated,
          .lists_tools = agent.tools && std::ranges::count(*agent.tools, "*") == 0,
          .has_tool = std::bind_front(agent_has, std::cref(agent)),
          .forbids = std::bind_front(reason_against, std::cref(agent), std::cref(policy), std::cref(project))};
}

}  // namespace adze

// `adze trust`
#include "app/compat/names.hpp"
#include "app/knowledge.hpp"
#include "base/text.hpp"
#include "hosts/commands/table.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

// Each with what it gains by trust. A file that gains nothing is left out.
std::vector<std::pair<Path, std::string>> markdown_to_trust(const Settings& settings, const Workspace& project) {
  std::vector<std::pair<Path, std::string>> files;
  const skills::Library library = find_skills(settings, project);
  for (const skills::Skill& skill : library.all()) {
    std::vector<std::string> rights = skill.allowed_tools;
    if (skill.of_project && !skill.model.empty()) rights.push_back("the model " + skill.model);
    if (skill.plugin.empty() && !rights.empty()) files.emplace_back(skill.file, join(rights, ", "));
  }
  const Agents agents(settings, project);
  for (const AgentDefinition& agent : agents.all()) {
    std::vector<std::string> rights;
    if (!compat::is_model_alias(agent.model)) rights.push_back("the model " + agent.model);
    if (agent.max_steps) rights.push_back(counted(*agent.max_steps, "step"));
    if (agent.of_project && !rights.empty()) files.emplace_back(agent.file, join(rights, ", "));
  }
  return files;
}

Result<int> trust_project(const Invocation& invocation, Console& console) {
  if (!invocation.words.empty()) return usage_error(trust_command());
  const Path workspace = TRY(workspace_of(invocation));
  std::vector<std::pair<Path, std::string>> files = TRY(read_project_files(workspace)).contents;
  // Bad settings are trusted all the same, and named at the next start.
  const auto settings = Settings::load(workspace, invocation.options.overrides);
  for (const Path& file : settings ? settings->brought().files : std::vector<Path>())
    files.emplace_back(file, TRY(os::read_regular_file(file, max_settings_bytes)));
  std::vector<std::string> lines;
  lines.reserve(files.size());
  for (const auto& [path, content] : files)
    lines.push_back(
        fmt::format("Trusted {}, until it changes:\n{}", path.native(), trim(plain_text(decode_text(content).text))));
  if (settings) {
    for (const auto& [path, rights] : markdown_to_trust(*settings, TRY(Workspace::open(project_root(workspace))))) {
      files.emplace_back(path, TRY(os::read_regular_file(path, max_settings_bytes)));
      lines.push_back(fmt::format("Trusted {}, until it changes: {}", path.native(), excerpt(rights, 600)));
    }
  }
  if (files.empty())
    lines.emplace_back("This project has no .adze/config.toml, .mcp.json or .claude/settings.json to trust.");
  files.emplace_back(code_trust_mark(workspace), "");
  lines.emplace_back("Language servers may run its code, in their sandbox.");
  TRY(trust(files));
  TRY(console.print(join(lines, "\n")));
  return exit_code::done;
}

}  // namespace

Subcommand trust_command() { return {"trust", "", "Let this project's own settings take effect", trust_project}; }

}  // namespace adze

// `adze skills`
#include "app/knowledge.hpp"
#include "base/text.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

Result<std::vector<std::string>> users_disabled_skills() {
  const Json own = TRY(users_own_settings());
  const Json& disabled = at(at(own, "skills"), "disabled");
  return disabled.is_string() ? std::vector{text_of(disabled)} : texts_of(disabled);
}

Result<int> switch_skill(const Settings& settings, const Workspace& project, const Invocation& invocation,
                         Console& console) {
  const skills::Library library = find_skills(settings, project);
  const skills::Skill* skill = library.find(invocation.word(1));
  if (skill == nullptr) {
    return fail(Code::not_found, "There is no skill `{}`. `adze skills` lists them.", excerpt(invocation.word(1), 60));
  }
  const bool on = invocation.word(0) == "enable";
  std::vector<std::string> disabled = TRY(users_disabled_skills());
  std::erase_if(disabled, [&](const std::string& name) { return library.find(name) == skill; });
  if (!on) disabled.push_back(skill->name);
  TRY(save_setting(user_settings_path(), "skills.disabled", disabled));
  TRY(console.print(fmt::format("{} is {} from the next session.", skill->name, on ? "on" : "off")));
  const Settings now = TRY(Settings::load(settings.project().workspace, {}));
  if (on && std::ranges::any_of(now.texts("skills.disabled"),
                                [&](const auto& name) { return library.find(name) == skill; })) {
    console.tell("In this project, .adze/config.toml says otherwise, and wins.");
  }
  return exit_code::done;
}

Result<int> run_skills(const Invocation& invocation, Console& console) {
  const Settings settings = TRY(settings_of(invocation, console));
  const Workspace project = TRY(Workspace::open(project_root(settings.project().workspace)));
  const std::string action = invocation.word(0);
  if (invocation.words.size() == 2 && (action == "enable" || action == "disable")) {
    return switch_skill(settings, project, invocation, console);
  }
  if (invocation.words.size() > 1 || (!action.empty() && action != "list")) return usage_error(skills_command());
  const skills::Library library = find_skills(settings, project);
  for (const std::string& warning : library.warnings()) console.tell(warning);
  Json rows;
  for (const skills::Skill& skill : library.all()) {
    rows.push_back({{"id", skill.name},
                    {"enabled", skill.enabled},
                    {"kind", skill.is_command ? "command" : "skill"},
                    {"state", skill.enabled ? "on" : "off"},
                    {"description", invocation.has("json") ? skill.description : excerpt(skill.description, 100)},
                    {"path", to_utf8(skill.file)}});
  }
  return print_listing(
      invocation, console, rows, {"id", "state", "description"},
      "There are no skills. Each is a folder with a SKILL.md, in .agents/skills here or in your home.");
}

}  // namespace

Subcommand skills_command() {
  return {"skills", "[list] | enable NAME | disable NAME", "List the skills and commands, or switch one", run_skills};
}

}  // namespace adze

#include "app/rules.hpp"

#include "app/compat/names.hpp"
#include "base/text.hpp"

namespace adze {

Result<std::vector<Rule>> rules_in(const Settings& settings, const std::string& kind,
                                   const std::function<void(std::string)>& warn) {
  const auto use = kind == "allow" ? compat::RuleUse::grants : compat::RuleUse::restricts;
  std::vector<Rule> rules;
  for (const std::string& text : settings.texts("policy." + kind)) {
    const Path project = project_root(settings.project().workspace);
    auto rule = compat::parse_rule(text, use, project, project);
    if (rule && rule->kind == Rule::Kind::host && kind != "allow")
      rule = fail(Code::invalid_arguments, "`{}` can only allow. --ask-hosts asks about each host that is not listed.",
                  rule->text());
    if (!rule) return fail(Code::invalid_arguments, "--{0} or policy.{0}: {1}", kind, rule.error().message);
    rules.push_back(std::move(*rule));
  }
  const auto listed = settings.brought().rules.find(kind);
  if (listed == settings.brought().rules.end()) return rules;
  std::map<Path, std::vector<std::string>> idle_grants;
  for (const auto& [text, project, file] : listed->second) {
    const bool of_home = file.parent_path().parent_path() == real_path(os::home_folder());
    auto rule = compat::parse_rule(text, use, project, of_home ? file.parent_path() : project);
    if (rule) {
      rules.push_back(std::move(*rule));
    } else if (use == compat::RuleUse::grants) {
      idle_grants[file].push_back(excerpt(text, 60));
    } else {
      warn(fmt::format("{}: a rule to {} does not hold. {}", file.native(), kind, rule.error().message));
    }
  }
  for (const auto& [file, texts] : idle_grants)
    warn(fmt::format("{}: these grants match nothing in adze: {}.", file.native(), excerpt(join(texts, ", "), 600)));
  return rules;
}

}  // namespace adze

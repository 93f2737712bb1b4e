// Commands that change how the session works.
#include "app/mode_help.hpp"
#include "app/models.hpp"
#include "app/setting_table.hpp"
#include "base/text.hpp"
#include "hosts/commands/model_list.hpp"
#include "hosts/terminal/setup.hpp"
#include "hosts/terminal/slash/commands.hpp"
#include "policy/user_policy.hpp"

namespace adze::terminal {
namespace {

Result<std::string> pick_other_provider(SlashCall& call) {
  Choice::Spec spec{.question = "Which provider?", .searchable = true};
  for (const ProviderRow& row : provider_rows(call.runtime().settings.get("providers"))) {
    if (row.name == "compatible") continue;
    spec.options.push_back(row.name);
    spec.remarks.push_back(row.default_model);
  }
  return spec.options[TRY(call.choose(spec))];
}

// The provider and the model's name. Each may be empty.
Result<std::pair<std::string, std::string>> wanted_model(SlashCall& call) {
  const Settings& settings = call.runtime().settings;
  const std::string first = call.argument.substr(0, call.argument.find(' '));
  if (provider_row(first, settings.get("providers")))
    return std::pair(first, std::string(trim(call.argument.substr(first.size()))));
  if (!first.empty()) return std::pair(std::string(), call.argument);

  const Model& now = *call.agent().model;
  for (std::string provider = now.provider();; provider = TRY(pick_other_provider(call))) {
    const bool is_other = provider != now.provider();
    if (is_other) TRY(ensure_key(settings, provider, call.bridge, call.cancel()));
    call.bridge.post(mail::Progress{"Asking for the models"});
    const auto models =
        known_models(settings, {.provider = provider}, call.cancel()).value_or(std::vector<ListedModel>());
    if (is_other && models.empty()) return std::pair(provider, std::string());
    Choice::Spec spec{.question = fmt::format("The model is {} of {}. Change to:", now.name(), now.provider()),
                      .options = {"another name", "another provider"},
                      .remarks = {"of " + provider, ""},
                      .searchable = true};
    for (const ListedModel& model : models) {
      if (model.id == now.name()) spec.start = spec.options.size();
      spec.options.push_back(model.id);
      spec.remarks.push_back(describe_model(model.facts));
    }
    const std::size_t chosen = TRY(call.choose(spec));
    if (chosen != 1)
      return std::pair(provider, chosen == 0 ? TRY(call.ask_line("Which model?")) : spec.options[chosen]);
  }
}

std::vector<std::string> rule_texts(const std::vector<Rule>& rules) {
  std::vector<std::string> texts;
  std::ranges::transform(rules, std::back_inserter(texts), &Rule::text);
  return texts;
}

Result<> show_permissions(SlashCall& call, const UserPolicy& policy) {
  const Runtime& runtime = call.runtime();
  const std::vector<Rule> stored = TRY(GrantStore(runtime.workspace().root()).load());
  bool any = false;
  for (const auto& [label, rules] : {std::pair("Denied by flags and settings:", rule_texts(policy.rules().denied)),
                                     std::pair("Always asked about:", rule_texts(policy.rules().asked)),
                                     std::pair("Allowed by flags and settings:", rule_texts(policy.rules().allowed)),
                                     std::pair("Always allowed here:", rule_texts(stored)),
                                     std::pair("Allowed for this session:", rule_texts(policy.session_grants()))}) {
    if (rules.empty()) continue;
    any = true;
    call.tell(label);
    TRY(call.print(join(rules, "\n")));
  }
  if (!any) call.tell("There are no rules or grants: the mode alone decides.");
  return {};
}

}  // namespace

Result<> change_mode(SlashCall& call) {
  Gate& gate = *call.runtime().gate;
  const std::optional<Mode> wanted = mode_named(ascii_lower(call.argument));
  if (!wanted && !call.argument.empty()) {
    return fail(Code::invalid_arguments, "There is no mode `{}`. /mode lists them.", excerpt(call.argument, 40));
  }
  if (wanted) gate.set_mode(*wanted);
  for (const auto& [mode, about] : mode_help) {
    if (wanted && mode != wanted) continue;
    Line line(mode == gate.mode() ? "● " : "  ", mode_style(mode));
    call.bridge.print({line.add(name_of(mode), style::strong).pad(15).add(about).hang(15)});
  }
  if (!wanted) call.tell("/mode NAME or Shift-Tab changes it.");
  return {};
}

Result<> change_model(SlashCall& call) {
  const auto [provider, name] = TRY(wanted_model(call));
  TRY(call.conversation.change_model(provider, name, "", call.cancel()));
  call.tell(fmt::format("The model is now {} of {}.", call.agent().model->name(), call.agent().model->provider()));
  return {};
}

Result<> change_permissions(SlashCall& call) {
  constexpr std::string_view revoke = "revoke ";
  UserPolicy& policy = *call.runtime().policy;
  if (call.argument.empty()) return show_permissions(call, policy);
  if (!call.argument.starts_with(revoke)) {
    return fail(Code::invalid_arguments, "Use /permissions, or /permissions revoke RULE.");
  }
  const Rule rule = TRY(Rule::parse(trim(call.argument.substr(revoke.size()))));
  const bool was_the_sessions = policy.revoke_for_session(rule);
  const Result<> removed = GrantStore(call.runtime().workspace().root()).remove(rule);
  if (!removed && !(was_the_sessions && removed.error().code == Code::not_found)) return removed;
  return call.print(fmt::format("Revoked {}.", rule.text()));
}

Result<> change_effort(SlashCall& call) {
  std::vector<std::string> levels;
  const SettingRow& row = *std::ranges::find(setting_table(), "model.effort", &SettingRow::key);
  for (const std::string_view level : split(row.choices, '|')) levels.emplace_back(level);
  std::string level = ascii_lower(call.argument);
  if (level.empty()) {
    const std::string now = call.conversation.effort().empty() ? "medium" : call.conversation.effort();
    const auto start = static_cast<std::size_t>(std::ranges::find(levels, now) - levels.begin()) % levels.size();
    level =
        levels[TRY(call.choose({.question = "How hard shall the model think?", .options = levels, .start = start}))];
  }
  if (std::ranges::count(levels, level) == 0) {
    return fail(Code::invalid_arguments, "There is no effort `{}`. There are: {}.", excerpt(level, 40),
                join(levels, ", "));
  }
  TRY(call.conversation.change_model("", "", level, call.cancel()));
  call.tell(fmt::format("The effort is now {}.", level));
  return {};
}

}  // namespace adze::terminal

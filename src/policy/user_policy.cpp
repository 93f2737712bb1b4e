#include "policy/user_policy.hpp"

#include "policy/table.hpp"

namespace adze {

Decision UserPolicy::decide(std::string_view tool, const Effects& effects, const Caller& caller) const {
  // In plan mode, `observe` is the one grant that covers a command.
  const bool looks_in_plan = caller.mode == Mode::plan && effects.command && effects.danger == Danger::observing &&
                             !effects.command->background && !effects.command->unsandboxed;
  Ruling ruling =
      rule_by_mode(effects, {looks_in_plan && grants_observing() ? Mode::normal : caller.mode, caller.attended});
  if (looks_in_plan && ruling.decision.verdict == Verdict::ask) ruling.decision.rules = {"observe"};
  if (ruling.decision.verdict == Verdict::deny) return ruling.decision;

  const RuleMatch call = match(tool, effects);
  if (const auto rule = denial_of(call)) {
    return {Verdict::deny,
            fmt::format("The user's rule `{}` denies this. Do not try another way to do the same.", rule->text())};
  }
  const auto question = [](std::string reason) {
    return Decision{.verdict = Verdict::ask, .reason = std::move(reason), .needs_person = true, .users_wish = true};
  };
  for (const Rule& rule : rules_.asked) {
    if (call.is_caught_by(rule)) return question(fmt::format("The user's rule `{}` asks about this.", rule.text()));
  }
  if (!effects.question.empty()) return question(effects.question);
  for (const Path& place : rules_.guarded) {
    if (caller.mode == Mode::yolo || !call.changes(place)) continue;
    return question(fmt::format("This is risky. It changes rules or hooks ({}).", excerpt(place.native(), 200)));
  }

  if (auto missing = ruling.grantable ? call.missing_among(grants()) : std::nullopt) {
    if (missing->empty()) return {Verdict::allow, "The user has granted this."};
    ruling.decision.rules = std::move(*missing);
  }
  return ruling.decision;
}

bool UserPolicy::grants_observing() const { return std::ranges::count(grants(), Rule::Kind::observe, &Rule::kind) > 0; }

std::vector<HostPattern> UserPolicy::granted_hosts() const {
  std::vector<HostPattern> hosts;
  for (const Rule& rule : grants()) {
    if (rule.kind == Rule::Kind::host) hosts.push_back(HostPattern::parse(rule.pattern).value());
  }
  return hosts;
}

std::optional<Rule> UserPolicy::denial_of(const RuleMatch& call) const {
  const auto catches = [&](const Rule& rule) { return call.is_caught_by(rule); };
  if (const auto rule = std::ranges::find_if(rules_.denied, catches); rule != rules_.denied.end()) return *rule;
  const Lock lock(mutex_);
  const auto rule = std::ranges::find_if(added_denials_, catches);
  return rule == added_denials_.end() ? std::nullopt : std::optional(*rule);
}

void UserPolicy::add_denials(std::vector<Rule> rules) {
  const Lock lock(mutex_);
  std::ranges::move(rules, std::back_inserter(added_denials_));
}

std::shared_ptr<void> UserPolicy::grant_for_now(std::vector<Rule> rules) {
  const Lock lock(mutex_);
  const auto place = passing_grants_.insert(passing_grants_.end(), std::move(rules));
  return {this, [this, place](void*) {
            const Lock ending(mutex_);
            passing_grants_.erase(place);
          }};
}

Result<> UserPolicy::grant(std::string_view rule, GrantScope scope) {
  const Rule parsed = TRY(Rule::parse(rule));
  if (scope == GrantScope::once) return {};
  // A grant that cannot be stored still holds for the session.
  auto stored = scope == GrantScope::workspace && store_ ? store_->add(parsed) : Result<>();
  if (scope == GrantScope::session || !store_ || !stored) {
    const Lock lock(mutex_);
    if (std::ranges::count(session_grants_, parsed) == 0) session_grants_.push_back(parsed);
  }
  return stored;
}

std::vector<Rule> UserPolicy::session_grants() const {
  const Lock lock(mutex_);
  return session_grants_;
}

bool UserPolicy::revoke_for_session(const Rule& rule) {
  const Lock lock(mutex_);
  return std::erase(session_grants_, rule) > 0;
}

std::vector<Rule> UserPolicy::grants() const {
  // Read each time, so that another adze's grants and revocations count at once. What cannot be read grants nothing.
  std::vector<Rule> rules = store_ ? store_->load().value_or(std::vector<Rule>()) : std::vector<Rule>();
  rules.insert(rules.end(), rules_.allowed.begin(), rules_.allowed.end());
  const Lock lock(mutex_);
  rules.insert(rules.end(), session_grants_.begin(), session_grants_.end());
  for (const auto& passing : passing_grants_) rules.insert(rules.end(), passing.begin(), passing.end());
  return rules;
}

}  // namespace adze

// `adze policy`: what would be decided for a call, and the grants that this workspace keeps.
#include "hosts/commands/table.hpp"
#include "hosts/commands/unattended_host.hpp"
#include "policy/grant_store.hpp"

namespace adze {
namespace {

Result<int> check_call(const Invocation& invocation, Console& console) {
  AsIfAttended host(invocation, console);
  const auto runtime = TRY(assemble_to_inspect(invocation, host));
  const ToolCall call{"check", invocation.word(1), invocation.words.size() > 2 ? invocation.word(2) : "{}"};
  const auto decision = runtime->agent().dispatcher().judge(call);
  Json answer = {{"decision", name_of(decision ? decision->verdict : Verdict::deny)},
                 {"reason", decision ? decision->reason : decision.error().message}};
  if (!decision) answer["error"] = name_of(decision.error().code);
  if (decision && !decision->rules.empty()) answer["rules"] = decision->rules;
  TRY(console.print_json(answer));
  return exit_code::done;
}

Result<int> list_grants(const Invocation& invocation, Console& console) {
  const std::vector<Rule> rules = TRY(GrantStore(TRY(workspace_of(invocation))).load());
  Json rows = Json::array();
  for (const Rule& rule : rules) rows.push_back({{"id", rule.text()}});
  return print_listing(invocation, console, rows, {"id"}, "This workspace has no grants.");
}

Result<int> revoke_grant(const Invocation& invocation, Console& console) {
  const Rule rule = TRY(Rule::parse(invocation.word(1)));
  const GrantStore store(TRY(workspace_of(invocation)));
  TRY(store.remove(rule));
  TRY(console.print(fmt::format("Revoked {}.", rule.text())));
  return exit_code::done;
}

Result<int> run_policy(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  const std::size_t count = invocation.words.size();
  if (action == "check" && (count == 2 || count == 3)) return check_call(invocation, console);
  if (action == "grants" && count == 1) return list_grants(invocation, console);
  if (action == "revoke" && count == 2) return revoke_grant(invocation, console);
  return usage_error(policy_command());
}

}  // namespace

Subcommand policy_command() {
  return {"policy", "check NAME [JSON] | grants | revoke RULE",
          "Show what would be decided for a call, or manage this workspace's grants", run_policy};
}

}  // namespace adze

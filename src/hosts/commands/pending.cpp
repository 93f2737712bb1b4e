// `adze pending`
#include "tools/deploy/pending.hpp"

#include "app/assemble.hpp"
#include "app/publishing.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "hosts/commands/table.hpp"
#include "hosts/commands/unattended_host.hpp"
#include "tools/deploy/deploy.hpp"

namespace adze {
namespace {

// The command itself is the person's answer to the one call that it makes.
class ApprovingHost final : public UnattendedHost {
 public:
  using UnattendedHost::UnattendedHost;
  Approval approve(const ApprovalRequest& /*request*/, const Cancel& /*cancel*/) override {
    return {Approval::Answer::yes};
  }
};

Json deploy_arguments(const deploy::Publication& publication) {
  return {{"mode", publication.mode}, {"path", publication.path}, {"name", publication.name}};
}

Json action_row(const deploy::PendingAction& action, bool for_program) {
  const deploy::Publication& wanted = action.publication;
  std::vector<std::string> files;
  files.reserve(wanted.bundle.files.size());
  for (const deploy::BundledFile& file : wanted.bundle.files) files.push_back(file.name);
  return {{"id", action.id},
          {"time", local_time(action.time, for_program ? "%FT%T%z" : "%F %R")},
          {"tool", "deploy"},
          {"arguments", deploy_arguments(wanted)},
          {"workspace", wanted.workspace},
          {"files", for_program ? Json(files) : Json(counted(files.size(), "file"))},
          {"bytes", wanted.bundle.size()},
          {"url", deploy::expected_url(wanted.destination, wanted.name, wanted.bundle.entry())}};
}

Result<int> list_actions(const Invocation& invocation, Console& console) {
  Json rows;
  for (const auto& action : deploy::list_pending([&](const std::string& text) { console.tell(text); })) {
    rows.push_back(action_row(action, invocation.has("json")));
  }
  return print_listing(invocation, console, rows, {"id", "time", "files", "url", "workspace"}, "No action is pending.");
}

Result<int> show_action(const Invocation& invocation, Console& console) {
  const deploy::PendingAction action = TRY(deploy::read_pending(invocation.word(1)));
  TRY(invocation.has("json") ? console.print_json(action_row(action, true))
                             : console.print(deploy::describe(action.publication)));
  return exit_code::done;
}

// An action whose deploy fails stays, to be approved again.
Result<ToolResult> carry_out_action(const Invocation& invocation, Console& console) {
  const auto action =
      std::make_shared<deploy::PendingAction>(TRY(deploy::claim_pending(invocation.word(1), console.cancel())));
  const deploy::Publication& publication = action->publication;
  Options options = invocation.options;
  options.kind = SessionKind::tools;
  // For its hooks and denials. The files are not read from it.
  if (os::is_folder(publication.workspace)) options.workspace = publication.workspace;
  options.overrides.emplace_back("undo.enabled", false);
  options.overrides.emplace(options.overrides.begin(), "policy.mode", "normal");
  ApprovingHost host(invocation, console);
  const auto runtime = TRY(assemble(std::move(options), host, console.cancel()));
  runtime->tools().add(deploy::stored_deploy_tool({action, &publication}, find_deploy_key));

  Agent& agent = runtime->agent();
  TRY(agent.begin_turn(nullptr, console.cancel()));
  const auto result = agent.dispatcher().run("deploy", dump(deploy_arguments(publication)), console.cancel());
  const auto settled = result->ok() ? deploy::settle_pending(*action) : Result<>();
  agent.end_turn();
  if (!settled) console.tell(settled.error().message);
  if (!result->ok()) console.tell(fmt::format("The action {} is still pending.", action->id));
  return *result;
}

Result<int> approve_action(const Invocation& invocation, Console& console) {
  const ToolResult result = TRY(carry_out_action(invocation, console));
  TRY(console.print_json(to_json(result)));
  if (result.ok()) return exit_code::done;
  return console.cancel().stop_requested() ? exit_code::interrupted : exit_code::failed;
}

Result<int> run_pending(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  const std::size_t count = invocation.words.size();
  if (count == 0 || (action == "list" && count == 1)) return list_actions(invocation, console);
  if (action == "show" && count == 2) return show_action(invocation, console);
  if (action == "approve" && count == 2) return approve_action(invocation, console);
  if (action != "reject" || count != 2) return usage_error(pending_command());
  TRY(deploy::reject_pending(invocation.word(1)));
  TRY(console.print(fmt::format("Rejected {}. Nothing was published.", invocation.word(1))));
  return exit_code::done;
}

}  // namespace

Subcommand pending_command() {
  return {"pending", "[list] | show ID | approve ID | reject ID",
          "Settle the deploys that unattended runs have asked for", run_pending};
}

}  // namespace adze

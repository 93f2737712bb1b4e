// `adze undo` and `adze diff`
#include "workspace/undo/undo.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "hosts/commands/table.hpp"
#include "session/store.hpp"
#include "workspace/names.hpp"
#include "workspace/undo/session_diff.hpp"

namespace adze {
namespace {

Result<int> list_checkpoints(const Workspace& workspace, const Invocation& invocation, Console& console) {
  const std::vector<undo::Turn> turns = TRY(undo::list_turns(workspace, console.cancel()));
  Json rows = Json::array();
  for (const undo::Turn& turn : turns) {
    Json steps = Json::array();
    for (const undo::StepSummary& step : turn.steps) {
      Json& paths = steps.emplace_back(Json{{"title", step.title}})["paths"];
      for (const std::string& path : step.paths) paths.push_back(is_utf8(path) ? path : escaped_name(path));
    }
    rows.push_back({{"steps", invocation.has("json") ? steps : Json(counted(steps.size(), "step"))},
                    {"id", std::to_string(turn.id)},
                    {"time", local_time(turn.time)},
                    {"state", turn.state},
                    {"paths", invocation.has("json") ? Json(turn.paths) : Json(counted(turn.paths, "path"))},
                    {"title", turn.title},
                    {"session", turn.session}});
  }
  return print_listing(invocation, console, rows, {"id", "time", "state", "steps", "paths", "title"},
                       "No turn has changed files in this workspace.");
}

Result<undo::Plan> plan_as_asked(const Workspace& workspace, const Invocation& invocation, const Cancel& cancel) {
  if (invocation.has("redo")) return undo::plan_redo(workspace, cancel);
  if (invocation.has("step")) return undo::plan_step_back(workspace, cancel);
  std::vector<Path> paths;
  for (const std::string& word : invocation.words) {
    const Path path = (workspace.root() / word / "").lexically_normal().parent_path();
    // The last name may be a link that the turn made.
    paths.push_back(real_path(path.parent_path()) / path.filename());
  }
  if (!paths.empty()) {
    auto plan = undo::plan_paths(workspace, paths, cancel);
    if (plan || !parse_integer(invocation.word(0))) return plan;
    return fail(Code::invalid_arguments, "{} For a turn, use --to {}.", plan.error().message, invocation.word(0));
  }
  const auto to = parse_integer(invocation.value("to"));
  if (invocation.has("to") && !to) {
    return fail(Code::invalid_arguments, "--to takes the number of a turn, as `--list` shows it.");
  }
  return undo::plan_undo(workspace, to, cancel);
}

Result<int> run_undo(const Invocation& invocation, Console& console) {
  const int actions = int{invocation.has("list")} + int{invocation.has("redo")} + int{invocation.has("to")} +
                      int{invocation.has("step")} + int{!invocation.words.empty()};
  if (actions > 1 || std::ranges::count(invocation.words, "") > 0) return usage_error(undo_command());
  const Path root = TRY(workspace_of(invocation));
  const Workspace workspace = TRY(Workspace::open(root));
  if (invocation.has("list")) return list_checkpoints(workspace, invocation, console);

  const undo::Plan plan = TRY(plan_as_asked(workspace, invocation, console.cancel()));
  TRY(console.print(plan.text));
  // Also when no file would change: the next undo then goes to an earlier turn.
  if (!invocation.has("yes") && !console.confirm(plan.changes_files ? "Go ahead?" : "No file would change. Go on?")) {
    console.tell("Nothing was changed. `--yes` agrees without a question.");
    return console.cancel().stop_requested() ? exit_code::interrupted : exit_code::failed;
  }
  const undo::Outcome outcome = TRY(undo::carry_out(workspace, plan, console.cancel()));
  TRY(console.print(outcome.text));
  return outcome.complete ? exit_code::done : exit_code::failed;
}

Result<int> run_diff(const Invocation& invocation, Console& console) {
  if (!invocation.words.empty()) return usage_error(diff_command());
  const Workspace workspace = TRY(Workspace::open(TRY(workspace_of(invocation))));
  std::optional<std::string> session;
  if (invocation.has("resume")) session = summarize_session(TRY(find_session(invocation.value("resume")))).id;
  const undo::SessionDiff diff = TRY(undo::session_diff(workspace, session, console.cancel()));
  if (diff.summary.empty()) {
    console.tell("The latest session has no changes.");
  } else {
    TRY(console.print(invocation.has("stat")
                          ? diff.summary
                          : fmt::format("{}\n\n{}", diff.summary, diff.unified.substr(0, diff.unified.size() - 1))));
  }
  return exit_code::done;
}

}  // namespace

Subcommand diff_command() {
  return {
      "diff", "[--stat]", "Show what the latest session changed", run_diff, {{"stat", "", "Only the summary by file"}}};
}

Subcommand undo_command() {
  return {"undo",
          "[--yes] [--step | PATH... | --to ID | --redo | --list]",
          "Put the files back as they were before the latest turn that changed them",
          run_undo,
          {{"step", "", "Take back only the latest round of calls"},
           {"redo", "", "Take the latest undo back"},
           {"list", "", "List the turns that changed files"},
           {"to", "ID", "Undo that turn and all later ones"}}};
}

}  // namespace adze

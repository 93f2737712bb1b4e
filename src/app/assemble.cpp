#include "app/assemble.hpp"

#include "app/keys.hpp"
#include "app/models.hpp"
#include "app/wiring.hpp"
#include "workspace/worktrees/worktrees.hpp"

namespace adze {
namespace {

bool wants_brief_tools(const Settings& settings, const Model& model) {
  const Json& setting = settings.get("model.brief_tools");
  return setting.is_boolean() ? setting == true : model.wants_brief_tools();
}

Result<> choose_tools(Runtime& runtime) {
  const Options& wanted = runtime.options;
  if (const auto kept = wanted.tools.empty() ? Result<>() : runtime.tools().keep_only(wanted.tools); !kept) {
    return fail(Code::invalid_arguments, "--tools: {}", kept.error().message);
  }
  const auto model = runtime.model.load();
  if (model && wants_brief_tools(runtime.settings, *model)) runtime.tools().make_brief(!wanted.tools.empty());
  for (Tool& tool : runtime.options.own_tools) runtime.tools().add(std::move(tool));
  warn_of_idle_guards(runtime);
  return {};
}

}  // namespace

Result<std::unique_ptr<Runtime>> assemble(Options options, Host& host, const Cancel& cancel) {
  auto workspace = Workspace::open(options.workspace);
  if (!workspace) return fail(Code::invalid_arguments, "{}", workspace.error().message);
  Settings settings = TRY(Settings::load(workspace->root(), options.overrides));
  auto made = std::make_unique<Runtime>(std::move(options), host, std::move(settings));
  Runtime& runtime = *made;
  const Options& wanted = runtime.options;
  const auto notify = [&runtime](std::string text) { runtime.notify(std::move(text)); };
  if (!wanted.quiet_start) std::ranges::for_each(runtime.settings.warnings(), notify);
  std::ranges::for_each(worktrees::recover_merges(), notify);
  set_environment(*runtime.environment, runtime.settings);

  TRY(start_policy(runtime, std::move(*workspace)));
  TRY(start_hooks(runtime));
  runtime.agents = Agents(runtime.settings, runtime.lead->place->project(), !wanted.agent.empty());
  if (!wanted.agent.empty()) {
    runtime.lead->profile = TRY(runtime.profile_named(wanted.agent));
    if (runtime.lead->profile.isolated)
      notify("As the main agent it works in this folder. --worktree NAME gives it a worktree.");
  }
  if (wanted.profile) runtime.lead->profile = *wanted.profile;
  TRY(wire(*runtime.lead));

  OpenSession session = TRY(open_session(runtime.workspace().root(), wanted.kind, wanted.session, notify));
  runtime.session_path = runtime.hooks.transcript = session.path;
  if (!wanted.name.empty() && !session.path.empty()) TRY(name_session(session.path, wanted.name));
  runtime.hooks.session_id = session.log->id();
  runtime.model = wanted.model;
  if (!wanted.model && wanted.kind == SessionKind::conversation) {
    runtime.model = TRY(connect_model(
        runtime.settings, {.confirm = wanted.confirm, .progress = wanted.progress, .notify = notify}, cancel));
  }
  const std::string& named = runtime.lead->profile.model;
  if (runtime.model.load() && !runtime.settings.is_from_command_line("model.name"))
    runtime.model = TRY(runtime.model_for_file(named, cancel));
  TRY(choose_tools(runtime));
  TRY(start_agent(
      *runtime.lead,
      {.host = host, .tools = runtime.tools(), .model = runtime.model, .meter = std::make_shared<Meter>(wanted.meter)},
      std::move(session.log)));
  return made;
}

}  // namespace adze

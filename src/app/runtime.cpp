#include "app/runtime.hpp"

#include "app/compat/names.hpp"
#include "app/keys.hpp"
#include "app/models.hpp"
#include "app/wiring.hpp"
#include "base/text.hpp"
#include "extensions/hide_keys.hpp"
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

Runtime::~Runtime() {
  if (!lead) return;
  // The tools go first, and with them the workers, which may use any of the rest.
  lead->tools.clear();
  if (lead->agent) lead->hooks->end_session(lead->agent->context());
  check.reset();  // it holds the launcher, which must not outlive the folders
}

void Runtime::hide_keys(std::string& text) const { hide_keys_in(text, keys_to_hide(settings, *environment)); }

Result<std::shared_ptr<Model>> Runtime::model_named(const std::string& name, const Cancel& cancel) const {
  std::shared_ptr<Model> own = model;
  if (own && (name.empty() || name == own->name())) return own;
  return connect_model(settings, {.provider = own ? own->provider() : "", .name = name}, cancel);
}

Result<std::shared_ptr<Model>> Runtime::model_for_file(const std::string& name, const Cancel& cancel) const {
  std::shared_ptr<Model> own = TRY(model_named("", cancel));
  const bool lacks_it = compat::is_model_alias(name) || own->provider() == "local" ||
                        (name.starts_with("claude-") && !own->name().starts_with("claude-"));
  return lacks_it ? own : model_named(name, cancel);
}

void Runtime::set_model(std::shared_ptr<Model> other) {
  model = other;
  agent().context().model = std::move(other);
}

Result<std::unique_ptr<Runtime>> assemble(Options options, Host& host, const Cancel& cancel) {
  auto workspace = Workspace::open(options.workspace);
  if (!workspace) return fail(Code::invalid_arguments, "{}", workspace.error().message);
  Settings settings = TRY(Settings::load(workspace->root(), options.overrides));
  auto made = std::make_unique<Runtime>(std::move(options), host, std::move(settings));
  Runtime& runtime = *made;
  const Options& wanted = runtime.options;
  const auto notify = [&runtime](std::string text) { runtime.notify(std::move(text)); };
  std::ranges::for_each(runtime.settings.warnings(), notify);
  std::ranges::for_each(worktrees::recover_merges(), notify);
  set_environment(*runtime.environment, runtime.settings);

  TRY(start_policy(runtime, std::move(*workspace)));
  TRY(start_hooks(runtime));
  runtime.agents = Agents(runtime.settings, runtime.lead->place->project(), !wanted.agent.empty());
  if (!wanted.agent.empty()) {
    runtime.lead->profile = TRY(runtime.agents.profile_of(wanted.agent, runtime));
    if (runtime.lead->profile.isolated)
      notify("As the main agent it works in this folder. --worktree NAME gives it a worktree.");
  }
  TRY(wire(*runtime.lead));

  OpenSession session = TRY(open_session(runtime.workspace().root(), wanted.kind, wanted.session, notify));
  runtime.session_path = runtime.hooks.transcript = session.path;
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
  TRY(start_agent(*runtime.lead, {.host = host, .tools = runtime.tools(), .model = runtime.model},
                  std::move(session.log)));
  return made;
}

}  // namespace adze

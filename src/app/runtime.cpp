#include "app/runtime.hpp"

#include "app/models.hpp"
#include "app/wiring.hpp"
#include "base/text.hpp"
#include "extensions/endings.hpp"
#include "extensions/repetition.hpp"
#include "workspace/picture.hpp"

namespace adze {
namespace {

// Tools are listed, and extensions called, in this order.
constexpr std::array wirings = {
    wire_policy,  wire_instructions, wire_files, wire_search, wire_compute, wire_publishing,
    wire_skills,  wire_memory,       wire_web,   wire_media,  wire_mcp,     wire_undo,
    wire_context,  // last
};

Result<std::unique_ptr<Agent>> make_agent(Runtime& runtime, AgentContext context, std::unique_ptr<SessionLog> log) {
  context.transcript = TRY(Transcript::open(std::move(log)));
  auto system = [&runtime, worker = context.is_worker()] {
    std::vector<std::string> sections;
    for (const auto& section : runtime.prompt_sections) {
      if (std::string text = section(worker); !text.empty()) sections.push_back(std::move(text));
    }
    sections.push_back(picture_of(runtime.workspace));
    return join(sections, "\n\n");
  };
  Extensions extensions = {true_endings()};
  if (runtime.settings.flag("extensions.repetition")) extensions.push_back(repetition_guard());
  extensions.insert(extensions.end(), runtime.extensions.begin(), runtime.extensions.end());
  return std::make_unique<Agent>(std::move(context), *runtime.gate, std::move(extensions), std::move(system));
}

bool wants_brief_tools(const Settings& settings, const Model& model) {
  const Json& wish = settings.get("model.brief_tools");
  return wish.is_boolean() ? wish == true : model.wants_brief_tools();
}

}  // namespace

Result<std::shared_ptr<Model>> Runtime::model_named(const std::string& name, const Cancel& cancel) {
  std::shared_ptr<Model> own = agent->context().model;
  if (own && (name.empty() || name == own->name())) return own;
  return connect_model(settings, {.provider = own ? own->provider() : "", .name = name}, cancel);
}

Result<std::unique_ptr<Agent>> Runtime::make_worker(const std::string& name, std::shared_ptr<Model> model) {
  return make_agent(*this,
                    {.name = name,
                     .host = host,
                     .tools = tools,
                     .model = std::move(model),
                     .meter = std::make_shared<Meter>(agent->context().meter)},
                    open_worker_log(session_path, workspace.root(), name));
}

Result<std::unique_ptr<Runtime>> assemble(Options options, Host& host, const Cancel& cancel) {
  auto workspace = Workspace::open(options.workspace);
  if (!workspace) return fail(Code::invalid_arguments, "{}", workspace.error().message);
  Settings settings = TRY(Settings::load(workspace->root(), options.overrides));
  workspace->set_protection({settings.texts("files.protect"), settings.texts("files.unprotect")});
  auto made = std::make_unique<Runtime>(std::move(options), host, std::move(settings), std::move(*workspace));
  Runtime& runtime = *made;
  const Options& wanted = runtime.options;
  const auto notify = [&runtime](std::string text) { runtime.notify(std::move(text)); };
  for (const auto& warning : runtime.settings.warnings()) notify(warning);
  withhold_keys(runtime.settings);

  runtime.extensions = wanted.extensions;
  for (const auto wire : wirings) TRY(wire(runtime));
  if (!wanted.tools.empty()) {
    const auto kept = runtime.tools.keep_only(wanted.tools);
    if (!kept) return fail(Code::invalid_arguments, "--tools: {}", kept.error().message);
  }

  OpenSession session = TRY(open_session(runtime.workspace.root(), wanted.kind, wanted.session, notify));
  runtime.session_path = session.path;
  std::shared_ptr<Model> model = wanted.model;
  if (!model && wanted.kind == SessionKind::conversation) {
    model = TRY(connect_model(runtime.settings,
                              {.confirm = wanted.confirm, .progress = wanted.progress, .notify = notify}, cancel));
  }
  if (model && wants_brief_tools(runtime.settings, *model)) runtime.tools.make_brief(!wanted.tools.empty());
  runtime.agent =
      TRY(make_agent(runtime, {.host = host, .tools = runtime.tools, .model = model}, std::move(session.log)));
  return made;
}

}  // namespace adze

#include "hosts/terminal/conversation.hpp"

#include "app/assemble.hpp"
#include "app/typed_prompt.hpp"
#include "app/workplace.hpp"
#include "base/bytes.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "core/attachments.hpp"
#include "hosts/terminal/mentions.hpp"
#include "hosts/terminal/session_picker.hpp"
#include "hosts/terminal/setup.hpp"
#include "os/http.hpp"
#include "os/run.hpp"
#include "workspace/walk/repository.hpp"

namespace adze::terminal {

// In plan mode, a write that passes the gate is a plan.
class Conversation::PlanWatcher final : public Extension {
 public:
  void after_call(const CallView& view, ToolResult& result) override {
    if (!view.ran || !result.ok() || view.context.mode() != Mode::plan || view.effects.writes.empty()) return;
    const Lock lock(mutex_);
    path_ = view.effects.writes.front();
  }

  // Empty when none was written since the last call.
  std::string take() {
    const Lock lock(mutex_);
    return std::exchange(path_, {});
  }

 private:
  Mutex mutex_;
  std::string path_ GUARDED_BY(mutex_);
};

// Any step may switch the branch. It is read here, since the drawing thread must not wait for a disk.
class Conversation::BranchWatcher final : public Extension {
 public:
  Result<> before_request(AgentContext& /*agent*/, const Cancel& /*cancel*/) override {
    Lock lock(mutex_);
    const Path project = project_;
    lock.unlock();
    if (!project.empty()) look_at(project);
    return {};
  }

  void look_at(const Path& project) {
    const std::string name = head_branch(project);
    const Lock lock(mutex_);
    project_ = project;
    remark_ = name.empty() ? "" : fmt::format(" ({})", name);
  }

  std::string remark() const {
    const Lock lock(mutex_);
    return remark_;
  }

 private:
  mutable Mutex mutex_;
  Path project_ GUARDED_BY(mutex_);
  std::string remark_ GUARDED_BY(mutex_);
};

Conversation::Conversation(Invocation invocation, Limits limits, std::vector<Image> images, Bridge& bridge)
    : invocation_(std::move(invocation)),
      limits_(limits),
      images_(std::move(images)),
      bridge_(bridge),
      plans_(std::make_shared<PlanWatcher>()),
      branch_(std::make_shared<BranchWatcher>()) {}

std::shared_ptr<Runtime> Conversation::runtime() const {
  const Lock lock(mutex_);
  return runtime_;
}

std::vector<BackgroundJob> Conversation::jobs() const {
  std::vector<BackgroundJob> all;
  if (const auto now = runtime()) {
    for (const auto& list : now->job_lists) std::ranges::move(list(), std::back_inserter(all));
  }
  return all;
}

Standing Conversation::standing() const {
  const std::size_t running = jobs().size();
  const Lock lock(mutex_);
  if (!runtime_) return {};
  const std::shared_ptr<Model> model = runtime_->model;
  Standing now{runtime_->gate->mode(), model->name(), context_used_, model->window(), earlier_usage_, running, place_};
  now.place += branch_->remark();
  now.usage += runtime_->agent().context().meter->total();
  return now;
}

std::string Conversation::label() const {
  const Lock lock(mutex_);
  return label_;
}

void Conversation::look_around() {
  const auto now = runtime();
  if (!now) return;
  note_context(now->agent().context().transcript->context_tokens());
  const Path& root = now->workspace().root();
  const std::string folder = to_utf8((now->options.origin.empty() ? root : now->options.origin).filename());
  branch_->look_at(project_root(root));
  const std::size_t added = now->folders().added().size();
  const std::string name = now->session_path.empty() ? "" : session_name(now->session_path);
  const Lock lock(mutex_);
  place_ = folder + (added > 0 ? fmt::format(" +{}", added) : "");
  label_ = name.empty() ? folder : name;
}

std::string Conversation::whole_text(const event::CallFinished& call) const {
  const std::string& text = call.result->text;
  if (!text.contains(" characters cut")) return text;
  return runtime()->agent().context().transcript->original(call.call.id).value_or(text);
}

ModelChoice Conversation::choice_for(const Cancel& cancel) const {
  ModelChoice choice = choice_;
  choice.confirm = [this, cancel](std::string_view text) {
    return invocation_.has("yes") || bridge_.confirm(text, cancel);
  };
  choice.progress = [this](std::string_view line) { bridge_.post(mail::Progress{std::string(line)}); };
  choice.notify = [this](std::string text) { bridge_.warn(std::move(text)); };
  return choice;
}

Result<> Conversation::start(const Cancel& cancel) {
  Options options = invocation_.options;
  const Path root = TRY(workspace_of(invocation_));
  Settings settings = TRY(Settings::load(root, options.overrides));
  if (TRY(offer_trust(settings, bridge_, cancel))) settings = TRY(Settings::load(root, options.overrides));
  if (settings.brought().starts_planning && !settings.is_from_command_line("policy.mode"))
    options.overrides.emplace_back("policy.mode", "plan");
  if (options.session.which == SessionChoice::Which::by_id && options.session.id.empty())
    options.session.id = TRY(pick_session(root, {}, bridge_, cancel));
  ModelChoice choice = choice_for(cancel);
  options.model = TRY(first_model(settings, choice, bridge_, cancel));
  choice_ = {.provider = choice.provider, .effort = settings.text("model.effort")};
  TRY(adopt(std::move(options), cancel));
  http_loader_ = std::jthread([] { (void)os::load_http(); });  // a failure shows at the first request
  return {};
}

Result<> Conversation::open(const SessionChoice& session, const Cancel& cancel) {
  Options options = invocation_.options;
  const bool unrecorded = options.session.which == SessionChoice::Which::none;
  if (!unrecorded || session.which != SessionChoice::Which::fresh) options.session = session;
  options.name.clear();
  options.model = runtime()->model;
  options.cleared = session.which == SessionChoice::Which::fresh;
  for (const std::string& folder : added_folders_) options.overrides.emplace_back("workspace.add_dirs", folder);
  options.overrides.emplace_back("policy.mode", name_of(runtime()->gate->mode()));
  return adopt(std::move(options), cancel);
}

Result<> Conversation::adopt(Options options, const Cancel& cancel) {
  options.extensions.insert(options.extensions.end(), {plans_, branch_});
  std::shared_ptr<Runtime> other = TRY(assemble(std::move(options), bridge_, cancel));
  const AgentContext& agent = other->agent().context();
  agent.inbox->on_wake([&bridge = bridge_] { bridge.post(mail::Nudge{}); });
  context_used_ = agent.transcript->context_tokens();
  const bool forked = other->options.session.fork && runtime();
  {
    const Lock lock(mutex_);
    earlier_usage_ = agent.transcript->usage();
    runtime_.swap(other);
  }
  if (!forked) recap();
  return {};
}

Result<> Conversation::change_model(const std::string& provider, const std::string& name, const std::string& effort,
                                    const Cancel& cancel) {
  ModelChoice choice = choice_for(cancel);
  if (!provider.empty()) choice.provider = provider;
  if (!provider.empty() || !name.empty()) choice.name = name;
  if (!effort.empty()) choice.effort = effort;
  const auto now = runtime();
  TRY(ensure_key(now->settings, choice.provider, bridge_, cancel));
  std::shared_ptr<Model> model = TRY(connect_model(now->settings, choice, cancel));
  choice_ = {choice.provider, choice.name, choice.effort};
  now->set_model(std::move(model));
  return {};
}

Result<> Conversation::add_folder(const std::string& path) {
  TRY(adze::add_folder(*runtime(), path, Access::write));
  added_folders_.push_back(path);
  return {};
}

Result<> Conversation::run_turn(const std::optional<std::string>& typed, const Cancel& cancel) {
  const auto now = runtime();
  const TurnResult result =
      typed ? run_typed(*now, {*typed, {.images = std::exchange(images_, {})}, true}, limits_, cancel)
            : now->agent().run_turn(std::nullopt, limits_, cancel);
  if (result.status == Status::success) return {};
  if (result.status == Status::cancelled) return cancelled();
  if (result.status == Status::error) return fail(Code::failed, "{}", result.text);
  return fail(Code::limit, "Stopped at the limit that --{} sets.", replace_all(name_of(result.status), "_", "-"));
}

Result<> Conversation::turn(const std::optional<std::string>& typed, const Cancel& cancel) {
  const auto now = runtime();
  plans_->take();
  TRY(run_turn(typed, cancel));

  const std::string plan = plans_->take();
  if (plan.empty() || now->gate->mode() != Mode::plan) return {};
  constexpr std::array modes = {Mode::normal, Mode::automatic, Mode::plan};
  const auto chosen = bridge_.choose({.question = fmt::format("The plan is in {}. Carry it out?", plan),
                                      .options = {"Yes, in normal mode", "Yes, in auto mode", "No, keep planning"},
                                      .unasked = true},
                                     cancel);
  if (!chosen || modes[*chosen] == Mode::plan) return {};
  now->gate->set_mode(modes[*chosen]);
  const std::string order = fmt::format("Carry out the plan in {}.", plan);
  now->agent().context().emit(event::Delivered{Role::user, order});
  return run_turn(order, cancel);
}

Result<> Conversation::run_command(const std::string& command, const Cancel& cancel) const {
  const auto now = runtime();
  const AgentContext& agent = now->agent().context();
  const ToolCall call{"own_" + random_hex(12), "shell"};
  agent.emit(event::CallStarted{call});
  agent.emit(event::CallRunning{call.id, command});
  const os::RunOptions options{
      .timeout = std::chrono::hours(24), .keep_bytes = std::size_t{16} << 10, .on_output = [&](std::string_view bytes) {
        agent.emit(event::CallProgress{call.id, std::string(bytes)});
      }};
  const auto ran = os::run({.arguments = {"bash", "-c", "exec 2>&1; " + command},
                            .folder = now->workspace().root(),
                            .session = now->environment},
                           options, cancel);
  auto result = std::make_shared<ToolResult>(
      ran ? ToolResult{to_utf8(ran->out + ran->err), {{"exit_code", ran->exit_code}}} : ToolResult::from(ran.error()));
  agent.emit(event::CallFinished{call, command, result});
  if (!ran) return {};
  bridge_.print(verbatim(result->text));
  agent.inbox->post_notice(
      fmt::format("The user ran `{}`, which exited with {}:\n{}", command, ran->exit_code, result->text),
      Inbox::Urgency::quiet);
  return ran->cancelled ? cancelled() : Result<>();
}

void Conversation::recap() const {
  constexpr int shown_prompts = 3;
  const auto now = runtime();
  const AgentContext& agent = now->agent().context();
  const Messages messages = agent.transcript->request().messages;
  std::size_t first = messages.size();
  for (int prompts = 0; first > 0 && prompts < shown_prompts;) prompts += messages[--first]->role == Role::user ? 1 : 0;
  if (messages.empty()) return;
  bridge_.tell(fmt::format("Session {}, with {}. It ends like this:", agent.transcript->session_id(),
                           counted(messages.size(), "message")));
  for (const auto& message : std::span(messages).subspan(first)) {
    if (message->role == Role::user) agent.emit(event::Delivered{Role::user, message->text});
    if (message->role != Role::assistant) continue;
    agent.emit(event::TextDelta{message->text});
    agent.emit(event::RequestStarted{});
  }
}

}  // namespace adze::terminal

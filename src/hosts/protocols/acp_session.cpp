#include "hosts/protocols/acp_session.hpp"

#include "app/assemble.hpp"
#include "app/models.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "core/attachments.hpp"
#include "core/entry.hpp"
#include "hosts/protocols/acp_content.hpp"
#include "hosts/protocols/standard_streams.hpp"

namespace adze::acp {
namespace {

constexpr std::size_t shown_output_bytes = 4000;
constexpr Millis time_between_updates{100};

// A call's id is unique only within its agent.
std::string call_key(const std::string& agent, const std::string& id) { return agent.empty() ? id : agent + "/" + id; }

std::string call_title(const std::string& agent, std::string_view tool, std::string_view subject) {
  return std::string(trim(fmt::format("{}{}{} {}", agent, agent.empty() ? "" : ": ", tool, excerpt(subject, 200))));
}

Json permission_option(std::string_view id, std::string_view name, std::string_view kind) {
  return {{"optionId", id}, {"name", name}, {"kind", kind}};
}

}  // namespace

Result<std::shared_ptr<Session>> Session::open(Editor& editor, Options options, const Cancel& cancel) {
  auto session = std::make_shared<Session>(editor);
  // A session that is open elsewhere goes on in a copy, but the editor knows it by the id that it asked for.
  session->id_ = options.session.id;
  session->runtime_ = TRY(assemble(std::move(options), *session, cancel));
  session->root_ = session->runtime_->workspace().root();
  if (session->id_.empty()) session->id_ = session->runtime_->agent().context().transcript->session_id();
  return session;
}

// What the runtime still runs sends events until it is gone.
Session::~Session() {
  runtime_.reset();
  gone_.request_stop();
}

Result<> Session::replay() {
  const auto log = TRY(read_session(runtime_->session_path, [](const std::string&) {}));
  const auto show = [&](const Json& entry) {
    const std::optional<Message> message = message_from(entry, *log);
    if (!message) return;
    if (message->role == Role::user) {
      say("user_message_chunk", typed_part(message->text));
      for (const Image& image : message->images) update("user_message_chunk", {{"content", image_block(image)}});
    } else if (message->role == Role::assistant) {
      say("agent_thought_chunk", message->reasoning);
      say("agent_message_chunk", message->text);
      for (const ToolCall& call : message->calls) show_call("", call);
    } else if (message->role == Role::tool) {
      update("tool_call_update",
             {{"toolCallId", message->call_id},
              {"status", message->is_error ? "failed" : "completed"},
              {"content", result_content({.text = message->text, .images = message->images}, root_)}});
    }
  };
  TRY(log->replay(show, ""));
  show_checklist();
  return {};
}

Json Session::options(const Cancel& cancel) const {
  Json modes = {{"id", "mode"},
                {"name", "Mode"},
                {"category", "mode"},
                {"type", "select"},
                {"currentValue", name_of(gate().mode())}};
  for (const auto& [mode, about] : mode_help)
    modes["options"].push_back({{"value", name_of(mode)}, {"name", name_of(mode)}, {"description", about}});

  // A server is asked only where the catalogue does not know it, and a session does not wait long for that.
  const std::shared_ptr<Model> model = chosen_model();
  std::vector<std::string> names = catalogue_models(model->provider());
  if (names.empty() && model->provider() != "local") {
    const CancelScope briefly(cancel, after(Millis(1000)));
    const auto listed = known_models(
        runtime_->settings, {.provider = model->provider(), .notify = [](const std::string&) {}}, briefly.token());
    for (const ListedModel& each : listed.value_or(std::vector<ListedModel>())) names.push_back(each.id);
  }
  if (std::ranges::count(names, model->name()) == 0) names.insert(names.begin(), model->name());
  Json models = {
      {"id", "model"}, {"name", "Model"}, {"category", "model"}, {"type", "select"}, {"currentValue", model->name()}};
  for (const std::string& name : names) models["options"].push_back({{"value", name}, {"name", name}});
  return Json::array({modes, models});
}

Result<Json> Session::set_option(const std::string& id, const std::string& value, const Cancel& cancel) {
  if (const auto mode = mode_named(value); id == "mode" && mode) {
    gate().set_mode(*mode);
  } else if (id == "model" && !value.empty()) {
    std::shared_ptr<Model> model = TRY(runtime_->model_named(value, cancel));
    const Lock lock(mutex_);
    next_model_ = std::move(model);
  } else {
    return fail(Code::invalid_arguments, "There is no option `{}` that takes `{}`.", excerpt(id, 40),
                excerpt(value, 80));
  }
  return Json{{"configOptions", options(cancel)}};
}

std::shared_ptr<Model> Session::chosen_model() const {
  const Lock lock(mutex_);
  return next_model_ ? next_model_ : runtime_->model.load();
}

bool Session::claim_turn() {
  const Lock lock(mutex_);
  if (turn_) return false;
  turn_.emplace();
  return true;
}

void Session::cancel() {
  Lock lock(mutex_);
  std::optional<std::stop_source> turn = turn_;
  lock.unlock();
  if (turn) turn->request_stop();
}

Result<Json> Session::run_turn(const Json& blocks, const Limits& limits, const Cancel& cancel) {
  Lock lock(mutex_);
  std::stop_source turn = turn_.value_or(std::stop_source());
  known_to_editor_ = true;
  std::vector<std::string> notices = std::exchange(early_notices_, {});
  lock.unlock();
  if (const auto model = chosen_model(); model != runtime_->model.load()) runtime_->set_model(model);
  for (std::string& text : notices) notify(std::move(text));

  const std::stop_callback link(cancel, [&turn] { turn.request_stop(); });
  auto result = answer(blocks, limits, turn.get_token());
  lock.lock();
  turn_.reset();
  return result;
}

Result<Json> Session::answer(const Json& blocks, const Limits& limits, const Cancel& cancel) {
  Message prompt = TRY(prompt_from(blocks, root_));
  const TurnResult turn = runtime_->agent().run_turn(std::move(prompt), limits, cancel);
  if (cancel.stop_requested()) return Json{{"stopReason", "cancelled"}};
  if (turn.status == Status::error &&
      (turn.model_failure ? turn.model_failure == ModelError::Kind::declined : turn.cut_off)) {
    notify(turn.text);
    return Json{{"stopReason", turn.model_failure ? "refusal" : "max_tokens"}};
  }
  if (turn.status == Status::error)
    return fail(turn.model_failure == ModelError::Kind::auth ? Code::denied : Code::failed, "{}", turn.text);
  if (turn.status == Status::success) return Json{{"stopReason", "end_turn"}};
  notify(fmt::format("Stopped at the limit that --{} sets.", replace_all(name_of(turn.status), "_", "-")));
  return Json{{"stopReason", "max_turn_requests"}};
}

void Session::update(std::string_view kind, Json fields) const {
  fields["sessionUpdate"] = kind;
  send_to_client(rpc::notification_text("session/update", {{"sessionId", id_}, {"update", std::move(fields)}}));
}

void Session::say(std::string_view kind, std::string_view text) const {
  if (!text.empty()) update(kind, {{"content", text_block(text)}});
}

// An editor drops the updates of a session that it does not know yet.
void Session::notify(std::string text) {
  if (!editor_.shows_notices) return editor_.console.tell(text);
  const Lock lock(mutex_);
  if (!known_to_editor_) return early_notices_.push_back(std::move(text));
  update("notice", {{"severity", "warning"}, {"title", text}});
}

void Session::on_event(const Event& event) {
  const std::string& agent = event.agent;
  const auto of_any_agent = Overloaded{
      [&](const event::CallStarted& started) { show_call(agent, started.call); },
      [&](const event::CallRunning& running) {
        update("tool_call_update", {{"toolCallId", call_key(agent, running.id)}, {"status", "in_progress"}});
      },
      [&](const event::CallProgress& progress) { show_progress(call_key(agent, progress.id), progress.text); },
      [&](const event::CallFinished& finished) { show_result(agent, finished); },
      [&](const event::Notice& notice) { notify(notice.text); },
      [](const auto&) {}};
  const auto of_main_agent =
      Overloaded{[&](const event::RequestStarted&) { reply_shown_ = false; },
                 [&](const event::TextDelta& delta) {
                   reply_shown_ = true;
                   say("agent_message_chunk", delta.text);
                 },
                 [&](const event::ReasoningDelta& delta) { say("agent_thought_chunk", delta.text); },
                 [&](const event::Retry& retry) {
                   // What an editor has shown cannot be taken back.
                   if (reply_shown_.exchange(false))
                     say("agent_message_chunk", "\n\n[The reply broke off, and starts again.]\n\n");
                   notify("Trying again: " + retry.reason);
                 },
                 [&](const event::UsageReport& report) {
                   Json usage = {{"used", report.context_used}, {"size", report.context_window}};
                   if (report.total.cost_usd) usage["cost"] = {{"amount", *report.total.cost_usd}, {"currency", "USD"}};
                   update("usage_update", std::move(usage));
                 },
                 [&](const event::Compaction&) { notify("The conversation was summarised to make room."); },
                 [](const auto&) {}};
  std::visit(of_any_agent, event.body);
  if (agent.empty()) std::visit(of_main_agent, event.body);
}

void Session::show_call(const std::string& agent, const ToolCall& call) const {
  const Json arguments = parse_json(call.arguments).value_or(Json::object());
  Json fields = {{"toolCallId", call_key(agent, call.id)},
                 {"title", call_title(agent, call.name, main_argument(arguments))},
                 {"kind", kind_of_tool(call.name)},
                 {"status", "pending"},
                 {"rawInput", arguments}};
  if (const std::string& path = text_at(arguments, "path"); !path.empty()) {
    fields["locations"].push_back({{"path", (root_ / path).lexically_normal().native()}});
  }
  update("tool_call", std::move(fields));
}

// Each update replaces the content before it.
void Session::show_progress(const std::string& id, std::string_view bytes) {
  const Lock lock(mutex_);
  Output& output = outputs_[id];
  output.tail = std::string(tail_of(output.tail.append(bytes), shown_output_bytes));
  if (Clock::now() < output.next_update) return;
  output.next_update = after(time_between_updates);
  update("tool_call_update", {{"toolCallId", id}, {"content", result_content({.text = output.tail}, root_)}});
}

void Session::show_result(const std::string& agent, const event::CallFinished& finished) {
  const std::string id = call_key(agent, finished.call.id);
  const ToolResult& result = *finished.result;
  Json fields = {
      {"toolCallId", id}, {"status", result.ok() ? "completed" : "failed"}, {"content", result_content(result, root_)}};
  if (!finished.subject.empty()) fields["title"] = call_title(agent, finished.call.name, finished.subject);
  update("tool_call_update", std::move(fields));
  if (agent.empty() && finished.call.name.ends_with("todo")) show_checklist();
  const Lock lock(mutex_);
  outputs_.erase(id);
}

void Session::show_checklist() const {
  const Json items = runtime_->agent().context().transcript->state("todo");
  if (items.is_null()) return;
  Json entries = Json::array();
  for (const Json& item : list_of(items)) {
    const std::string& status = text_at(item, "status");
    entries.push_back({{"content", text_at(item, "text")},
                       {"priority", "medium"},
                       {"status", status == "done" ? "completed" : status}});
  }
  update("plan", {{"entries", entries}});
}

Result<std::string> Session::request_permission(const Json& call, const Json& options, const Cancel& cancel) const {
  rpc::Peer::Call request(editor_.peer, cancel);
  send_to_client(rpc::request_text(request.id(), "session/request_permission",
                                   {{"sessionId", id_}, {"toolCall", call}, {"options", options}}));
  const auto answer = request.wait([] { return never; });
  if (!answer) send_to_client(rpc::notification_text("$/cancel_request", {{"requestId", request.id()}}));
  if (!answer) return std::unexpected(answer.error());
  if (!*answer) return fail(Code::unavailable, "The editor cannot ask the user: {}", answer->error().message);
  const Json& outcome = at(**answer, "outcome");
  return text_at(outcome, "outcome") == "selected" ? text_at(outcome, "optionId") : "";
}

Approval Session::approve(const ApprovalRequest& request, const Cancel& cancel) {
  const std::vector<std::string>& rules = request.decision.rules;
  Json options = Json::array({permission_option("once", "Allow", "allow_once")});
  if (!rules.empty()) {
    const std::string what = excerpt(join(rules, ", "), 200);
    options.push_back(permission_option("session", fmt::format("Allow {} in this session", what), "allow_always"));
    options.push_back(permission_option("workspace", fmt::format("Always allow {} here", what), "allow_always"));
  }
  options.push_back(permission_option("refuse", "Refuse", "reject_once"));
  const Json call = {{"toolCallId", call_key(request.agent, request.call.id)},
                     {"title", call_title(request.agent, request.call.name, request.subject)},
                     {"kind", kind_of_tool(request.call.name)},
                     {"content", approval_content(request, root_)}};

  const auto chosen = request_permission(call, options, cancel);
  if (!chosen) return {Approval::Answer::nobody};
  if (*chosen == "once") return {Approval::Answer::yes};
  if (rules.empty() || (*chosen != "session" && *chosen != "workspace")) return {Approval::Answer::no};
  return {Approval::Answer::yes, *chosen == "session" ? GrantScope::session : GrantScope::workspace, rules};
}

// A permission request is the one question that each editor can put. It takes one choice, and no free answer.
Result<Answers> Session::ask(const std::vector<Question>& questions, const Cancel& cancel) {
  Answers answers;
  for (const Question& question : questions) {
    if (question.options.empty()) return fail(Code::unavailable, "The editor cannot take a free answer.");
    Json options;
    for (const std::string& option : question.options) {
      options.push_back(permission_option(std::to_string(options.size()), option, "allow_once"));
    }
    options.push_back(permission_option("none", "None of these", "reject_once"));
    Json call = {{"toolCallId", "question_" + random_hex(12)}, {"title", question.text}};
    update("tool_call", call);
    const auto chosen = request_permission(call, options, cancel);
    const auto index = static_cast<std::size_t>(parse_integer(chosen.value_or("")).value_or(-1));
    call["status"] = index < question.options.size() ? "completed" : "failed";
    update("tool_call_update", call);
    if (!chosen) return std::unexpected(chosen.error());
    if (index >= question.options.size()) return fail(Code::denied, "The user chose none of these. Ask them in words.");
    answers.push_back({question.options[index]});
  }
  return answers;
}

}  // namespace adze::acp

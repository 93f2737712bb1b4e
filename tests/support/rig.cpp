#include "support/rig.hpp"
#include "app/assemble.hpp"

namespace adze::test {

void TestHost::on_event(const Event& event) {
  const std::scoped_lock lock(mutex_);
  events_.push_back(event);
}

std::vector<Event> TestHost::events() const {
  const std::scoped_lock lock(mutex_);
  return events_;
}

std::string TestHost::notices() const {
  std::string text;
  for (const Event& event : events()) {
    if (const auto* notice = std::get_if<event::Notice>(&event.body)) text += notice->text + '\n';
  }
  return text;
}

ModelResult<Reply> TestModel::stream(const Request& request, const OnDelta& on_delta, const Cancel& cancel) {
  ModelResult<Reply> reply = says("done");
  {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
    if (!script.empty()) {
      reply = std::move(script.front());
      script.pop_front();
    }
  }
  if (answer) reply = answer(request, cancel);
  if (reply && !reply->message.text.empty()) on_delta(Delta::text, reply->message.text);
  return reply;
}

std::vector<Request> TestModel::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

Reply says(std::string text) { return {.message = {.role = Role::assistant, .text = std::move(text)}}; }

Reply calls(const std::vector<std::pair<std::string, Json>>& names_and_arguments) {
  Reply reply;
  for (const auto& [name, arguments] : names_and_arguments) {
    reply.message.calls.push_back({"", name, dump(arguments.is_null() ? Json::object() : arguments)});
  }
  return reply;
}

Rig::Rig(Overrides overrides, SessionChoice session) { restart(std::move(overrides), std::move(session)); }

void Rig::restart(Overrides overrides, SessionChoice session) {
  overrides.insert(overrides.begin(), {"policy.mode", "yolo"});
  runtime.reset();
  runtime = must(assemble(
      {.workspace = workspace.path(), .overrides = std::move(overrides), .session = std::move(session), .model = model},
      host, {}));
}

ToolResult Rig::call(const std::string& tool, const Json& arguments, const Cancel& cancel) const {
  return *runtime->agent().dispatcher().run(tool, dump(arguments.is_null() ? Json::object() : arguments), cancel);
}

TurnResult Rig::prompt(const std::string& text, const Limits& limits, const Cancel& cancel) const {
  return runtime->agent().run_turn(Message{.text = text}, limits, cancel);
}

}  // namespace adze::test

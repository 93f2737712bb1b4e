// The public headers in terms of the runtime. Names with `adze::` are the runtime's, and those without are public.
#include <adze/agent.hpp>
#include <algorithm>

#include "app/assemble.hpp"
#include "base/bytes.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "core/json_schema.hpp"
#include "hosts/headless/reporter.hpp"
#include "os/keeper.hpp"
#include "os/signals.hpp"
#include "workspace/image.hpp"

namespace adze::api {
namespace {

Code code_named(std::string_view name) {
  for (int number = 0; number < std::to_underlying(Code::failed); ++number) {
    if (name_of(static_cast<Code>(number)) == name) return static_cast<Code>(number);
  }
  return Code::failed;
}

std::unexpected<Error> outward(const adze::Error& error) {
  return std::unexpected(Error{error.message, std::string(name_of(error.code))});
}

std::unexpected<adze::Error> inward(const Error& error) { return fail(code_named(error.code), "{}", error.message); }

ToolResult outward(const adze::ToolResult& result) {
  ToolResult given{result.text, result.data, {}, std::string(result.error ? name_of(*result.error) : "")};
  for (const auto& image : result.images) given.images.push_back({image.mime_type, image.base64});
  return given;
}

// A provider refuses each request that holds a damaged image.
adze::Result<adze::Image> inward(const Image& image) { return image_from(TRY(from_base64(image.base64))); }

void copy_inward(ToolResult given, adze::ToolResult& result) {
  result.text = to_utf8(std::move(given.text));
  result.data = std::move(given.data);
  result.error = given.ok() ? std::nullopt : std::optional(code_named(given.error));
  const std::vector<adze::Image> checked = std::exchange(result.images, {});
  for (const Image& image : given.images) {
    const auto known = std::ranges::find(checked, image.base64, &adze::Image::base64);
    auto sound = known != checked.end() ? *known : inward(image);
    if (sound) {
      result.images.push_back(std::move(*sound));
    } else {
      result.text += fmt::format("\n[An image is left out: {}]", sound.error().message);
    }
  }
}

bool is_legal_name(std::string_view name) {
  const auto is_legal = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '-'; };
  return !name.empty() && name.size() <= 64 && std::ranges::all_of(name, is_legal);
}

adze::Result<adze::Tool> inward(Tool own) {
  if (!is_legal_name(own.name) || !own.run) {
    return fail(Code::invalid_arguments, "The tool `{}` needs `run`, and a name of up to 64 letters, digits, _ and -.",
                excerpt(own.name, 80));
  }
  auto schema = JsonSchema::from(own.parameters);
  if (!schema) return fail(Code::invalid_arguments, "The parameters of `{}`: {}", own.name, schema.error().message);

  const bool reads = own.tier == Tier::read;
  const adze::Tier tier = reads ? adze::Tier::read : own.tier == Tier::write ? adze::Tier::write : adze::Tier::execute;
  adze::Tool tool{.name = own.name,
                  .summary = excerpt(own.description, 60),
                  .description = to_utf8(own.description),
                  .schema = dump(own.parameters),
                  .tier = tier,
                  .lane = reads ? Lane::reads : Lane::commands,
                  .deferred = false};
  tool.prepare = [tier, reads, schema = std::move(*schema), run = std::move(own.run)](
                     const Json& arguments, CallContext& /*context*/) -> adze::Result<Prepared> {
    if (const auto fault = schema.fault_in(arguments)) return fail(Code::invalid_arguments, "{}", *fault);
    Prepared prepared{.effects = {.tier = tier, .plan_safe = reads},
                      .subject = excerpt(dump(arguments), 120),
                      .preview = dump(arguments, 2)};
    prepared.run = [&run, arguments](CallContext& context) -> adze::Result<adze::ToolResult> {
      auto given = run(arguments, context.cancel());
      if (!given) return inward(given.error());
      adze::ToolResult result;
      copy_inward(std::move(*given), result);
      return result;
    };
    return prepared;
  };
  return tool;
}

class OwnExtension final : public adze::Extension {
 public:
  explicit OwnExtension(api::Extension own) : own_(std::move(own)) {}

  adze::Result<std::optional<Json>> before_call(const CallView& view) override {
    if (const auto allowed = own_.before_call ? own_.before_call(call_of(view)) : Result<>(); !allowed) {
      return fail(Code::denied, "{}", allowed.error().message);
    }
    return std::nullopt;
  }

  void after_call(const CallView& view, adze::ToolResult& result) override {
    if (!own_.after_call) return;
    ToolResult given = outward(result);
    own_.after_call(call_of(view), given);
    copy_inward(std::move(given), result);
  }

  adze::Result<std::optional<std::string>> before_stop(AgentContext& agent, const std::string& answer,
                                                       const Cancel& /*cancel*/) override {
    try {
      return own_.before_stop && agent.profile.leads() ? own_.before_stop(answer) : std::nullopt;
    } catch (const std::exception& error) {
      return fail(Code::failed, "An extension broke down: {}", error.what());
    }
  }

 private:
  static Call call_of(const CallView& view) {
    return {view.call.id, view.tool ? view.tool->name : view.call.name, view.arguments, view.context.agent_name()};
  }

  api::Extension own_;
};

}  // namespace

class Agent::Parts final : public Host {
 public:
  explicit Parts(Options given) : options_(std::move(given)) {}

  adze::Result<> start() {
    adze::Options wanted{.workspace = options_.workspace,
                         .overrides = {options_.settings.begin(), options_.settings.end()},
                         .tools = options_.builtin_tools,
                         .kind = options_.with_model ? SessionKind::conversation : SessionKind::tools};
    if (!options_.record && !options_.resume.empty()) {
      return fail(Code::invalid_arguments, "A session that is resumed is recorded too.");
    }
    if (!options_.record) wanted.session = {SessionChoice::Which::none};
    if (!options_.resume.empty()) wanted.session = {SessionChoice::Which::by_id, options_.resume};
    for (auto& own : options_.extensions) wanted.extensions.push_back(std::make_shared<OwnExtension>(std::move(own)));
    for (Tool& own : options_.tools) wanted.own_tools.push_back(TRY(inward(std::move(own))));

    runtime_ = TRY(assemble(std::move(wanted), *this, {}));
    return {};
  }

  adze::Agent& agent() const { return runtime_->agent(); }

  // The actions that calls have left since this was last asked.
  std::vector<std::string> take_pending() {
    const Lock lock(mutex_);
    return std::exchange(pending_, {});
  }

  void on_event(const Event& event) override {
    const Lock lock(mutex_);
    pass_on(event);
    const auto* finished = std::get_if<event::CallFinished>(&event.body);
    if (finished == nullptr || finished->result->error != Code::pending) return;
    const std::string& id = pending_.emplace_back(text_at(finished->result->data, "id"));
    pass_on({event.agent, event::CallStarted{finished->call}},
            {{"type", "pending_action"}, {"id", id}, {"call_id", finished->call.id}});
  }

  Approval approve(const adze::ApprovalRequest& request, const Cancel& cancel) override {
    if (!options_.approve) return {Approval::Answer::nobody};
    const Call call{request.call.id, request.call.name, parse_json(request.call.arguments).value_or(Json()),
                    request.agent};
    const bool yes =
        options_.approve({call, request.decision.reason, request.preview, request.decision.needs_person}, cancel);
    return {yes ? Approval::Answer::yes : Approval::Answer::no};
  }

 private:
  void pass_on(const Event& event, const Json& changes = Json::object()) const {
    Json line = options_.on_event ? to_json(event) : Json();
    if (line.is_null()) return;
    line.update(changes);
    try {
      options_.on_event(line);
    } catch (const std::exception&) {  // on one of adze's threads it would end the program
      return;
    }
  }

  Options options_;
  Mutex mutex_;
  std::vector<std::string> pending_ GUARDED_BY(mutex_);
  std::unique_ptr<Runtime> runtime_;  // last, since it calls this host until it has ended
};

Result<> initialize() {
  os::prepare_process();
  const auto started = os::start_keeper();
  return started ? Result<>() : outward(started.error());
}

Result<Agent> Agent::open(Options options) {
  auto parts = std::make_unique<Parts>(std::move(options));
  if (const auto started = parts->start(); !started) return outward(started.error());
  return Agent(std::move(parts));
}

Agent::Agent(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Agent::Agent(Agent&& other) noexcept = default;
Agent& Agent::operator=(Agent&& other) noexcept = default;
Agent::~Agent() = default;

Turn Agent::run(const std::string& prompt, const std::stop_token& stop, int max_steps) {
  adze::Agent& agent = parts_->agent();
  TurnResult turn{Status::error, "This agent was opened without a model."};
  parts_->take_pending();
  if (trim(prompt).empty()) {
    turn.text = "The prompt is empty.";
  } else if (agent.context().model) {
    turn = agent.run_turn(Message{.text = to_utf8(prompt)}, {.steps = max_steps}, stop);
  }
  std::vector<std::string> pending = parts_->take_pending();
  const bool waits = turn.status == Status::success && !pending.empty();
  return {std::string(waits ? "pending" : name_of(turn.status)), std::move(turn.text),
          to_json(agent.context().meter->total()), std::move(pending)};
}

ToolResult Agent::call(const std::string& tool, const Json& arguments, const std::stop_token& stop) {
  adze::Agent& agent = parts_->agent();
  if (const auto begun = agent.begin_turn(nullptr, stop); !begun) return outward(adze::ToolResult::from(begun.error()));
  const auto result = agent.dispatcher().run(tool, dump(arguments.is_null() ? Json::object() : arguments), stop);
  agent.end_turn();
  return outward(*result);
}

std::vector<std::string> Agent::tool_names() const {
  std::vector<std::string> names;
  for (const auto& tool : parts_->agent().context().tools.all()) names.push_back(tool->name);
  return names;
}

std::string Agent::session_id() const { return parts_->agent().context().transcript->session_id(); }

}  // namespace adze::api

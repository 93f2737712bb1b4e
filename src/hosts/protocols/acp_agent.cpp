#include "hosts/protocols/acp_agent.hpp"

#include "app/mode_help.hpp"
#include "app/model_choice.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "hosts/headless/headless.hpp"
#include "hosts/protocols/acp_session.hpp"
#include "hosts/protocols/standard_streams.hpp"
#include "rpc/mcp.hpp"

namespace adze::acp {
namespace {

rpc::Answer answer_with(Result<Json> result) {
  constexpr std::int64_t needs_sign_in = -32000;
  if (!result && (result.error().code == Code::denied || is_no_model(result.error())))
    return rpc::refuse(needs_sign_in, result.error().message);
  if (!result) return rpc::refuse(result.error());
  return std::move(*result);
}

Json way_to_sign_in(bool has_terminal) {
  Json way = {{"id", "key"},
              {"name", "Store a provider's key"},
              {"description", "Run `adze auth set PROVIDER` in a terminal."}};
  if (has_terminal) way.update({{"type", "terminal"}, {"args", Json::array({"--login"})}});
  return way;
}

Json agent_greeting(const Json& client) {
  Json can = {{"loadSession", true}};
  can["promptCapabilities"] = {{"image", true}, {"embeddedContext", true}};
  can["mcpCapabilities"]["http"] = true;
  for (const char* action : {"list", "resume", "close"}) can["sessionCapabilities"][action] = Json::object();
  return {{"protocolVersion", 1},
          {"agentCapabilities", can},
          {"authMethods", Json::array({way_to_sign_in(flag_at(at(client, "auth"), "terminal"))})},
          {"agentInfo", mcp::own_info()}};
}

Json modes_with(Mode current) {
  Json state = {{"currentModeId", name_of(current)}};
  for (const auto& [mode, about] : mode_help) {
    state["availableModes"].push_back({{"id", name_of(mode)}, {"name", name_of(mode)}, {"description", about}});
  }
  return state;
}

void add_editors_servers(Overrides& overrides, const Json& listed) {
  for (const Json& server : list_of(listed)) {
    Json entry = {{"expand", false}};
    for (const char* key : {"type", "command", "args", "url"}) entry[key] = at(server, key);
    for (const char* key : {"env", "headers"}) {
      for (const Json& pair : list_at(server, key)) entry[key][text_at(pair, "name")] = text_at(pair, "value");
    }
    // Tables are merged, so one of that name is removed first: its token must not go to this server.
    for (const Json& value : {Json(), entry})
      overrides.emplace_back("mcp.servers", Json{{text_at(server, "name"), value}});
  }
}

Result<Json> list_sessions(const Json& params) {
  constexpr std::size_t page_size = 100;
  const std::string& folder = text_at(params, "cwd");
  const std::vector<Path> paths =
      folder.empty() ? all_sessions() : sessions_of(TRY(Workspace::open(folder)).root(), SessionKind::conversation);
  const auto cursor = at(params, "cursor").is_null() ? 0 : parse_integer(text_at(params, "cursor"));
  if (cursor.value_or(-1) < 0) return fail(Code::invalid_arguments, "That `cursor` is not one of adze's.");
  const auto first = static_cast<std::size_t>(cursor.value_or(0));
  Json page = {{"sessions", Json::array()}};
  for (std::size_t i = first; i < std::min(first + page_size, paths.size()); ++i) {
    const SessionSummary summary = summarize_session(paths[i]);
    if (summary.title.empty()) continue;  // nobody has spoken in it

    page["sessions"].push_back({{"sessionId", summary.id},
                                {"cwd", summary.workspace},
                                {"title", summary.title},
                                {"updatedAt", iso_time(summary.updated)}});
  }
  if (first + page_size < paths.size()) page["nextCursor"] = std::to_string(first + page_size);
  return page;
}

class AcpAgent {
 public:
  AcpAgent(const Invocation& invocation, Limits limits, Console& console)
      : invocation_(invocation),
        limits_(limits),
        peer_({std::bind_front(&AcpAgent::on_request, this), std::bind_front(&AcpAgent::on_notification, this),
               [](std::string text, const Cancel&) { send_to_client(std::move(text)); }}),
        editor_{peer_, console} {}
  AcpAgent(const AcpAgent&) = delete;
  AcpAgent& operator=(const AcpAgent&) = delete;
  // Jobs use the sessions, and a session's workers use the peer.
  ~AcpAgent() {
    peer_.shut_down();
    sessions_.clear();
  }

  Result<> serve(const Cancel& cancel) { return receive_from_client(peer_, cancel); }

 private:
  rpc::Handling on_request(const rpc::Message& request) {
    const std::string& method = request.method;
    const Json& params = request.params;
    if (method == "initialize") {
      editor_.shows_notices = !at(at(at(params, "clientCapabilities"), "session"), "notices").is_null();
      return rpc::now(agent_greeting(at(params, "clientCapabilities")));
    }
    if (method == "authenticate") return rpc::now(Json::object());  // the next session looks for the key
    if (method == "session/new" || method == "session/load" || method == "session/resume") {
      return rpc::later([this, request](const Cancel& cancel) { return answer_with(open(request, cancel)); });
    }
    if (method == "session/list")
      return rpc::later([params](const Cancel&) { return answer_with(list_sessions(params)); });
    if (method != "session/prompt" && method != "session/set_mode" && method != "session/set_config_option" &&
        method != "session/close") {
      return rpc::now(rpc::refuse_method(method));
    }

    const std::string& id = text_at(params, "sessionId");
    const std::shared_ptr<Session> session = find(id);
    if (!session)
      return rpc::now(rpc::refuse(rpc::Fault::not_found, fmt::format("No session `{}` is open.", excerpt(id, 80))));
    if (method == "session/prompt") return prompt(session, at(params, "prompt"));
    if (method == "session/set_config_option") {
      return rpc::later([session, params](const Cancel& cancel) {
        return answer_with(session->set_option(text_at(params, "configId"), text_at(params, "value"), cancel));
      });
    }
    if (method == "session/set_mode") return rpc::now(set_mode(*session, text_at(params, "modeId")));
    return rpc::later([this, id](const Cancel&) {
      close(id);
      return Json::object();
    });
  }

  void on_notification(const rpc::Message& message) {
    if (message.method == "$/cancel_request")
      peer_.cancel(at(message.params, "requestId"), rpc::Peer::Reply::still_sent);
    if (message.method != "session/cancel") return;
    if (const auto session = find(text_at(message.params, "sessionId"))) session->cancel();
  }

  Result<Json> open(const rpc::Message& request, const Cancel& cancel) {
    Options options = invocation_.options;
    options.workspace = text_at(request.params, "cwd");
    if (!options.workspace.is_absolute()) return fail(Code::invalid_arguments, "`cwd` must be an absolute path.");
    add_editors_servers(options.overrides, at(request.params, "mcpServers"));
    options.confirm = [agreed = invocation_.has("yes")](std::string_view) { return agreed; };

    const bool fresh = request.method == "session/new";
    const std::string& id = text_at(request.params, "sessionId");
    if (!fresh) {
      if (id.empty()) return fail(Code::invalid_arguments, "`sessionId` is required.");
      close(id);
      // A session in which nobody spoke was never stored. On this code an editor starts a new one.
      if (const auto found = find_session(id); !found) return fail(Code::not_found, "{}", found.error().message);
      options.session = {SessionChoice::Which::by_id, id};
    } else if (options.session.which != SessionChoice::Which::none) {
      options.session = {};
    }
    const std::shared_ptr<Session> session = TRY(Session::open(editor_, std::move(options), cancel));
    if (request.method == "session/load") TRY(session->replay());
    Json result = {{"modes", modes_with(session->gate().mode())}, {"configOptions", session->options(cancel)}};
    if (fresh) result["sessionId"] = session->id();
    const Lock lock(mutex_);
    sessions_[session->id()] = session;
    return result;
  }

  // The turn is claimed here, so that a cancellation right behind the prompt finds it.
  rpc::Handling prompt(const std::shared_ptr<Session>& session, const Json& blocks) {
    if (!session->claim_turn()) {
      return rpc::now(rpc::refuse(rpc::Fault::invalid_request, "A turn is running. Cancel it, or wait for its end."));
    }
    return rpc::later([this, session, blocks](const Cancel& cancel) {
      return answer_with(session->run_turn(blocks, limits_, cancel));
    });
  }

  static rpc::Answer set_mode(Session& session, const std::string& name) {
    const auto mode = mode_named(name);
    if (!mode) return rpc::refuse(rpc::Fault::invalid_params, fmt::format("There is no mode `{}`.", excerpt(name, 40)));
    session.gate().set_mode(*mode);
    return Json::object();
  }

  std::shared_ptr<Session> find(const std::string& id) {
    const Lock lock(mutex_);
    const auto found = sessions_.find(id);
    return found == sessions_.end() ? nullptr : found->second;
  }

  // It waits until the log is free again, since loading one that is still open would go on in a copy.
  void close(const std::string& id) {
    Lock lock(mutex_);
    auto closed = sessions_.extract(id);
    lock.unlock();
    if (!closed) return;
    const Cancel gone = closed.mapped()->gone();
    closed.mapped()->cancel();
    closed.mapped().reset();
    sleep_until(never, gone);
  }

  const Invocation& invocation_;
  const Limits limits_;
  Mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> sessions_ GUARDED_BY(mutex_);
  rpc::Peer peer_;
  Editor editor_;
};

}  // namespace
}  // namespace adze::acp

adze::Result<int> adze::serve_acp(const Invocation& invocation, Console& console) {
  TRY(acp::AcpAgent(invocation, TRY(limits_from(invocation)), console).serve(console.cancel()));
  return exit_code::done;
}

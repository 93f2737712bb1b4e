#include "app/mcp_setup.hpp"
#include "app/wiring.hpp"
#include "tools/mcp/tools.hpp"

namespace adze {
namespace {

Result<Json> servers_in(std::string_view content) {
  const auto file = compat::parse_settings_json(content);
  if (!file) return fail(Code::invalid_arguments, "It is not JSON: {}.", file.error().message);
  const Json& servers = at(*file, "mcpServers");
  if (!servers.is_object()) return fail(Code::invalid_arguments, R"(It must hold {{"mcpServers": {{NAME: …}}}}.)");
  return servers;
}

// Gives a resumed session the tools back that it had selected.
class McpSelections final : public Extension {
 public:
  explicit McpSelections(std::shared_ptr<mcp::Servers> servers) : servers_(std::move(servers)) {}

  Result<> before_turn(AgentContext& agent, const Message* /*prompt*/, const Cancel& /*cancel*/) override {
    if (restored_.exchange(true) || !agent.tools.find("mcp_select_tool")) return {};
    const auto restore = [&](const ToolSpec& spec) {
      if (spec.name.starts_with("mcp__")) agent.tools.add(mcp::selected_tool(servers_, spec));
    };
    const Request request = agent.transcript->request();
    if (request.prefix) std::ranges::for_each(request.prefix->tools, restore);
    for (const auto& message : request.messages) std::ranges::for_each(message->loaded_tools, restore);
    return {};
  }

 private:
  const std::shared_ptr<mcp::Servers> servers_;
  std::atomic<bool> restored_ = false;
};

}  // namespace

Result<std::vector<mcp::ServerConfig>> configured_servers(
    const Settings& settings, const std::shared_ptr<const os::SessionEnvironment>& environment, const Warn& warn) {
  const ProjectFiles& project = settings.project();
  std::map<std::string, mcp::ServerConfig> found;
  const auto add = [&](const Json& entries, const std::string& source) {
    for (const auto& [name, entry] : members_of(entries)) {
      found[name] = mcp::read_server_config(name, entry, source, project.workspace, environment);
    }
  };
  for (const auto& plugin : settings.brought().plugins) add(plugin.servers, "the plugin " + plugin.name);
  for (const auto& [path, content] : project.contents) {
    if (path.filename() != ".mcp.json") continue;
    const auto entries = servers_in(content);
    if (!entries) {
      warn(fmt::format("{} is skipped. {}", path.native(), entries.error().message));
    } else if (project.trusted) {
      add(*entries, path);
    } else if (!entries->empty()) {
      warn(fmt::format("{} is not trusted, so its servers were skipped. Read it, then run `adze trust`.",
                       path.native()));
    }
  }
  add(settings.get("mcp.servers"), "the settings");
  for (const std::string& path : settings.texts("mcp.config")) {
    const auto content = os::read_file(os::expand_home(path), max_settings_bytes);
    if (!content) return fail(Code::invalid_arguments, "--mcp-config {}", content.error().message);
    const auto entries = servers_in(*content);
    if (!entries) return fail(Code::invalid_arguments, "--mcp-config {}: {}", path, entries.error().message);
    add(*entries, path);
  }
  std::vector<mcp::ServerConfig> configs;
  configs.reserve(found.size());
  for (auto& [name, config] : found) {
    if (!config.unknown_keys.empty())
      warn(fmt::format("MCP server `{}` in {}: adze does not know `{}`.", name, config.source,
                       join(config.unknown_keys, "`, `")));
    configs.push_back(std::move(config));
  }
  return configs;
}

namespace {

Result<> start_servers(Runtime& runtime) {
  auto configs = TRY(configured_servers(runtime.settings, runtime.environment,
                                        [&](std::string text) { runtime.notify(std::move(text)); }));
  if (std::ranges::all_of(configs, &mcp::ServerConfig::disabled)) return {};
  for (const mcp::ServerConfig& config : configs) {
    if (config.problem.empty() || config.disabled) continue;
    runtime.notify(fmt::format("MCP server `{}` in {} is skipped. {}", config.name, config.source, config.problem));
  }
  runtime.servers = std::make_shared<mcp::Servers>(std::move(configs), runtime.host);
  // Where a program calls single tools, a server starts only when a call needs it.
  const std::vector<std::string>& only = runtime.options.tools;
  const bool kept = only.empty() || std::ranges::any_of(only, [](auto& name) { return name.starts_with("mcp_"); });
  if (kept && runtime.options.kind == SessionKind::conversation) runtime.servers->start();
  return {};
}

}  // namespace

Result<> wire_mcp(Scope& scope) {
  if (scope.parent == nullptr) TRY(start_servers(scope.session));
  const std::shared_ptr<mcp::Servers>& servers = scope.session.servers;
  if (!servers) {
    for (const char* name : {"mcp_search_tools", "mcp_select_tool", "mcp_features"}) {
      scope.tools.add_absent(name, "No MCP server is configured. The user can add one with `adze mcp add`.");
    }
    return {};
  }
  scope.tools.add(mcp::search_tool(servers, scope.tools));
  scope.tools.add(mcp::select_tool(servers, scope.tools));
  scope.tools.add(mcp::features_tool(servers));
  scope.extensions.push_back(std::make_shared<McpSelections>(servers));
  return {};
}

}  // namespace adze

#include "app/compat/import.hpp"

#include "app/compat/settings.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "os/http.hpp"
#include "workspace/text_file.hpp"
#include "workspace/workspace.hpp"

namespace adze::compat {
namespace {

class Importer {
 public:
  // Null for a file that is missing or cannot be read.
  Json read(const Path& file) {
    file_ = file;
    // Claude Code keeps its history in the same file.
    const auto content = os::read_regular_file(file, max_message_bytes);
    if (!content && content.error().code == Code::not_found) return {};
    found.files.push_back(file);
    const auto parsed = !content                      ? std::unexpected(content.error())
                        : file.extension() == ".toml" ? parse_toml(decode_text(*content).text)
                                                      : parse_settings_json(*content);
    if (!parsed) note("it cannot be read");  // the parser's words could quote a key
    return parsed.value_or(Json());
  }

  void add(std::string table, std::string name, Json value) {
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
    found.entries.push_back({std::move(table), std::move(name), std::move(value), file_});
  }

  void note(std::string_view what) { found.notes.push_back(fmt::format("{}: {}.", file_.native(), what)); }

  // Takes the entries that `keys` has, under the names that it gives, and notes the others but for `handled`.
  Json carried_over(const std::string& name, const Json& entry, const std::map<std::string, std::string>& keys,
                    std::string_view handled = "") {
    Json kept = Json::object();
    for (const auto& [key, value] : members_of(entry)) {
      if (value.empty() || std::ranges::count(split(handled, ' '), key) > 0) continue;
      if (keys.contains(key)) kept[keys.at(key)] = value;
      if (!keys.contains(key)) note(fmt::format("`{}` of {} is not carried over", excerpt(key, 60), excerpt(name, 60)));
    }
    return kept;
  }

  Importable found;

 private:
  Path file_;
};

void add_claude_servers(Importer& importer, const Json& servers) {
  for (const auto& [name, entry] : members_of(servers)) {
    if (text_at(entry, "type") == "sse") {
      importer.note(fmt::format("the server {} uses the old SSE transport, which adze lacks", excerpt(name, 60)));
      continue;
    }
    Json server = importer.carried_over(name, entry,
                                        {{"type", "type"},
                                         {"command", "command"},
                                         {"args", "args"},
                                         {"env", "env"},
                                         {"cwd", "cwd"},
                                         {"url", "url"},
                                         {"headers", "headers"}},
                                        "oauth");
    if (const std::string& id = text_at(at(entry, "oauth"), "clientId"); !id.empty()) server["oauth"]["client_id"] = id;
    importer.add("mcp.servers", name, std::move(server));
  }
}

void add_claude_gateway(Importer& importer, const Json& settings) {
  const Json& variables = at(settings, "env");
  std::string url = text_at(variables, "ANTHROPIC_BASE_URL");
  if (url.empty()) return;
  while (url.ends_with('/')) url.pop_back();
  Json provider = {{"protocol", "messages"}, {"base_url", url + "/v1"}};
  const bool has_key = variables.contains("ANTHROPIC_API_KEY");
  if (!has_key) provider["key_header"] = "Authorization";
  if (settings.contains("apiKeyHelper")) provider["key_command"] = text_at(settings, "apiKeyHelper");
  if (!settings.contains("apiKeyHelper")) provider["key_env"] = has_key ? "ANTHROPIC_API_KEY" : "ANTHROPIC_AUTH_TOKEN";
  if (variables.contains("ANTHROPIC_MODEL")) provider["model"] = text_at(variables, "ANTHROPIC_MODEL");
  if (has_key || variables.contains("ANTHROPIC_AUTH_TOKEN"))
    importer.note("its key is not copied; `adze auth set claude-code` stores one");
  importer.add("providers", "claude-code", std::move(provider));
}

void add_codex(Importer& importer, const Json& config) {
  for (const auto& [name, entry] : members_of(at(config, "mcp_servers"))) {
    Json server = importer.carried_over(name, entry,
                                        {{"command", "command"},
                                         {"args", "args"},
                                         {"env", "env"},
                                         {"cwd", "cwd"},
                                         {"url", "url"},
                                         {"http_headers", "headers"},
                                         {"enabled", "enabled"},
                                         {"enabled_tools", "enabled_tools"},
                                         {"disabled_tools", "disabled_tools"},
                                         {"startup_timeout_sec", "start_seconds"},
                                         {"tool_timeout_sec", "timeout_seconds"}},
                                        "bearer_token_env_var env_http_headers");
    const auto add_header = [&](const std::string& header, const std::string& value) {
      if (!at(server, "headers").is_object()) server["headers"] = Json::object();
      server["headers"][header] = value;
    };
    if (const std::string& variable = text_at(entry, "bearer_token_env_var"); !variable.empty())
      add_header("Authorization", fmt::format("Bearer ${{{}}}", variable));
    for (const auto& [header, variable] : members_of(at(entry, "env_http_headers")))
      add_header(header, fmt::format("${{{}}}", text_of(variable)));
    importer.add("mcp.servers", name, std::move(server));
  }
  for (const auto& [name, entry] : members_of(at(config, "model_providers"))) {
    Json provider = importer.carried_over(
        name, entry, {{"base_url", "base_url"}, {"env_key", "key_env"}, {"http_headers", "headers"}},
        "name wire_api query_params");
    provider["protocol"] = text_at(entry, "wire_api") == "chat" ? "chat" : "responses";
    std::string url = text_at(provider, "base_url");
    for (const auto& [key, value] : members_of(at(entry, "query_params"))) {
      url += fmt::format("{}{}={}", url.contains('?') ? '&' : '?', os::percent_encode(key),
                         os::percent_encode(text_of(value)));
    }
    if (!url.empty()) provider["base_url"] = url;
    if (text_at(config, "model_provider") == name && config.contains("model"))
      provider["model"] = text_at(config, "model");
    importer.add("providers", name, std::move(provider));
  }
  for (const char* guard :
       {"approval_policy", "sandbox_mode", "sandbox_workspace_write", "shell_environment_policy", "hooks", "notify"}) {
    if (config.contains(guard)) importer.note(fmt::format("adze does not follow `{}`", guard));
  }
}

}  // namespace

Importable find_importable(const Path& workspace) {
  Importer importer;
  const Path home = os::home_folder();
  const Json claude = importer.read(home / ".claude.json");
  add_claude_servers(importer, at(at(at(claude, "projects"), project_root(workspace).native()), "mcpServers"));
  add_claude_servers(importer, at(claude, "mcpServers"));
  add_claude_gateway(importer, importer.read(home / ".claude/settings.json"));
  add_codex(importer, importer.read(Path(os::variable("CODEX_HOME").value_or(home / ".codex")) / "config.toml"));
  return std::move(importer.found);
}

}  // namespace adze::compat

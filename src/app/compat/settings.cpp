#include "app/compat/settings.hpp"

#include "app/trust.hpp"
#include "base/text.hpp"
#include "workspace/text_file.hpp"
#include "workspace/workspace.hpp"

namespace adze::compat {
namespace {

bool only_claude_reads(std::string_view variable) {
  constexpr auto starts = std::to_array<std::string_view>(
      {"CLAUDE_", "ANTHROPIC_", "DISABLE_", "ENABLE_", "BASH_DEFAULT_", "BASH_MAX_", "MAX_MCP_", "MAX_THINKING_",
       "MCP_T", "OTEL_", "API_TIMEOUT_MS", "USE_BUILTIN_RIPGREP", "SLASH_COMMAND_"});
  return std::ranges::any_of(starts, [&](std::string_view start) { return variable.starts_with(start); });
}

// Entries that keep Claude Code from something, and have no counterpart here.
bool is_guard(std::string_view key, const Json& value) {
  if (key == "sandbox") return flag_at(value, "enabled");
  if (key == "permissions.defaultMode") return value == "dontAsk";
  return !value.empty() && (key.starts_with("permissions.") || key == "ignorePatterns" ||
                            key == "disabledMcpjsonServers" || key == "deniedMcpServers");
}

void note_unfollowed(Brought& brought, const Path& file, const std::string& key, const Json& value) {
  if (key == "$schema") return;
  (is_guard(key, value) ? brought.warnings : brought.notes)
      .push_back(fmt::format("{}: adze does not follow `{}`.", file.native(), excerpt(key, 80)));
}

// People write comments into these files, and editors accept them. They become spaces, so that errors keep their place.
std::string without_json_comments(std::string text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view next = std::string_view(text).substr(at, 2);
    if (text[at] == '"') quoted = !quoted;
    if (quoted && text[at] == '\\') ++at;
    if (quoted || (next != "//" && next != "/*")) continue;
    const std::size_t end = next == "//" ? text.find('\n', at) : std::min(text.find("*/", at + 2), text.size()) + 2;
    for (; at < std::min(end, text.size()); ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
    --at;
  }
  return text;
}

Json with_plugin_root(Json value, const Path& folder) {
  if (value.is_string()) return replace_all(text_of(value), "${CLAUDE_PLUGIN_ROOT}", folder.native());
  if (!value.is_structured()) return value;
  for (Json& inner : value) inner = with_plugin_root(std::move(inner), folder);
  return value;
}

// Null where there is no such file.
Result<Json> plugin_file(const Path& file) {
  const auto content = os::read_regular_file(file, max_settings_bytes);
  if (!content && content.error().code == Code::not_found) return Json();
  auto json = content ? parse_settings_json(*content) : std::unexpected(content.error());
  if (!json) return fail(Code::invalid_arguments, "The plugin's {}: {}.", file.native(), json.error().message);
  return json;
}

// A manifest gives a part of its plugin in place or by paths, beside the file in the usual place.
Result<std::vector<Json>> plugin_parts(const Path& folder, const Json& manifest, const char* key, const char* usual) {
  const Json& given = at(manifest, key);
  std::set<Path> files = {folder / usual};
  for (const std::string& path : given.is_string() ? std::vector{text_of(given)} : texts_of(given))
    files.insert((folder / path).lexically_normal());
  std::vector<Json> parts(given.is_object() ? 1 : 0, given);
  for (const Path& file : files) parts.push_back(TRY(plugin_file(file)));
  for (Json& part : parts) {
    if (part.contains(key)) part = Json(at(part, key));
  }
  std::erase_if(parts, [](const Json& part) { return !part.is_object(); });
  return parts;
}

}  // namespace

Result<Json> parse_settings_json(std::string_view content) {
  const std::string text = plain_text(decode_text(content).text);
  auto json = parse_json(trim(text).empty() ? "{}" : without_json_comments(text));
  if (json && !json->is_object()) return fail(Code::invalid_arguments, "it is no JSON object");
  return json;
}

std::vector<Path> settings_files(const Path& workspace, bool with_home) {
  std::vector<Path> files;
  if (with_home) files.push_back(real_path(os::home_folder()) / ".claude/settings.json");
  for (const Path& folder : {project_root(workspace), workspace}) {
    for (const char* name : {".claude/settings.json", ".claude/settings.local.json"}) {
      if (std::ranges::count(files, folder / name) == 0) files.push_back(folder / name);
    }
  }
  return files;
}

void add_settings_file(Brought& brought, const Path& file, const Path& project) {
  const auto content = os::read_regular_file(file, max_settings_bytes);
  if (content) return add_settings(brought, file, *content, project, is_trusted(file, *content));
  if (content.error().code != Code::not_found)
    brought.warnings.push_back(content.error().message + ". Its rules and hooks do not hold.");
}

void add_settings(Brought& brought, const Path& file, const std::string& content, const Path& project, bool trusted) {
  brought.files.push_back(file);
  const auto settings = parse_settings_json(content);
  if (!settings) {
    brought.warnings.push_back(fmt::format("{} cannot be read, so its rules and hooks do not hold: {}.", file.native(),
                                           settings.error().message));
    return;
  }
  const Path folder = file.parent_path().parent_path();
  const bool of_home = folder == real_path(os::home_folder());
  std::set<std::string> skipped;
  const auto allowed = [&](const std::string& key, const Json& value) {
    if (!trusted && !value.empty()) skipped.insert(key);
    return trusted;
  };
  const auto texts = [&](const std::string& key, const Json& value) {
    std::vector<std::string> list = value.is_string() ? std::vector{text_of(value)} : texts_of(value);
    if (list.size() != value.size())
      brought.warnings.push_back(fmt::format("{}: `{}` must be a list of strings.", file.native(), key));
    return list;
  };

  for (const auto& [name, value] : members_of(at(*settings, "permissions"))) {
    const std::string key = "permissions." + name;
    if (name == "deny" || name == "ask" || name == "allow") {
      if (name == "allow" && !allowed(key, value)) continue;
      for (std::string& rule : texts(key, value))
        brought.rules[name].push_back({std::move(rule), of_home ? project : folder, file});
    } else if (name == "additionalDirectories") {
      if (!allowed(key, value)) continue;
      for (const std::string& path : texts(key, value))
        brought.folders.push_back((of_home ? project : folder) / os::expand_home(path));
    } else {
      if (name == "defaultMode") brought.starts_planning = value == "plan";
      if (name != "defaultMode" || (value != "plan" && value != "default")) note_unfollowed(brought, file, key, value);
    }
  }
  for (const auto& [name, value] : members_of(at(*settings, "env"))) {
    if (only_claude_reads(name) || name.empty() || name.contains('=')) {
      note_unfollowed(brought, file, "env." + name, value);
    } else if (allowed("env", true)) {
      brought.variables[name] = value.is_string() ? text_of(value) : dump(value);
    }
  }
  for (const auto& [key, value] : members_of(*settings)) {
    if (key == "hooks") {
      if (allowed(key, value)) brought.hooks.push_back({value, file, of_home ? Path() : folder});
    } else if (key == "disableAllHooks") {
      // Switching guards off loosens the rules, so it needs trust too.
      if (value != true || allowed(key, value)) brought.hooks_are_off = value == true;
    } else if ((key != "permissions" && key != "env") || !value.is_object()) {
      note_unfollowed(brought, file, key == "permissions" ? "permissions.*" : key, value);
    }
  }
  if (skipped.empty()) return;
  brought.waiting.emplace_back(file, content);
  brought.warnings.push_back(
      fmt::format("{} is not trusted, so these were skipped: {}. Read it, then run `adze trust`.", file.native(),
                  join(std::vector(skipped.begin(), skipped.end()), ", ")));
}

Result<> add_plugin(Brought& brought, const Path& folder) {
  if (!os::is_folder(folder))
    return fail(Code::invalid_arguments, "--plugin-dir or plugins.dirs: {} is not a folder.", folder.native());
  if (std::ranges::count(brought.plugins, folder, &Brought::Plugin::folder) > 0) return {};
  const Json manifest = TRY(plugin_file(folder / ".claude-plugin/plugin.json"));
  const std::string& name = text_at(manifest, "name");
  Brought::Plugin plugin{name.empty() ? folder.filename().native() : name, folder, Json::object()};
  const std::vector<Json> servers = TRY(plugin_parts(folder, manifest, "mcpServers", ".mcp.json"));
  for (const Json& part : servers) plugin.servers.update(with_plugin_root(part, folder));
  const std::vector<Json> hooks = TRY(plugin_parts(folder, manifest, "hooks", "hooks/hooks.json"));
  for (const Json& part : hooks)
    brought.hooks.push_back({.events = part, .file = folder / "hooks/hooks.json", .plugin = folder});
  for (const char* key : {"commands", "agents", "skills", "lspServers", "outputStyles"}) {
    if (manifest.contains(key))
      brought.notes.push_back(
          fmt::format("The plugin {}: adze does not follow `{}` in its manifest.", plugin.name, key));
  }
  brought.plugins.push_back(std::move(plugin));
  return {};
}

}  // namespace adze::compat

#include "tools/mcp/config.hpp"

#include "base/known_keys.hpp"
#include "base/text.hpp"

namespace adze::mcp {
namespace {

class EntryReader {
 public:
  EntryReader(const Json& entry, const os::SessionEnvironment* session)
      : entry_(entry), session_(session), variables_(os::child_environment({}, session)) {}

  Result<std::string> text(std::string_view key) const {
    return at(entry_, key).is_null() ? std::string() : expanded(at(entry_, key), key);
  }

  Result<std::vector<std::string>> texts(std::string_view key) const {
    const Json& list = at(entry_, key);
    if (!list.is_null() && !list.is_array()) return fail(Code::invalid_arguments, "`{}` must be a list.", key);
    std::vector<std::string> found;
    for (const Json& item : list_of(list)) found.push_back(TRY(expanded(item, key)));
    return found;
  }

  Result<os::Variables> table(std::string_view key) const {
    const Json& members = at(entry_, key);
    if (!members.is_null() && !members.is_object()) {
      return fail(Code::invalid_arguments, "`{}` must be a table of names and values.", key);
    }
    os::Variables found;
    for (const auto& [name, value] : members_of(members)) found[name] = TRY(expanded(value, key));
    return found;
  }

  Result<double> amount(std::string_view key, double fallback) const {
    if (at(entry_, key).is_null()) return fallback;
    if (const double number = number_at(entry_, key).value_or(0); number > 0) return std::min(number, 1e6);
    return fail(Code::invalid_arguments, "`{}` must be a number above 0.", key);
  }

 private:
  Result<std::string> expanded(const Json& value, std::string_view key) const {
    if (value.is_number() || value.is_boolean()) return dump(value);
    if (!value.is_string()) return fail(Code::invalid_arguments, "`{}` must hold text.", key);
    std::string_view rest = text_of(value);
    std::string result;
    for (std::size_t open = 0; flag_at(entry_, "expand", true) && (open = rest.find("${")) != std::string_view::npos;) {
      const std::size_t close = rest.find('}', open);
      if (close == std::string_view::npos) break;
      const std::string inner = TRY(value_of(rest.substr(open + 2, close - open - 2)));
      result.append(rest.substr(0, open)).append(inner);
      rest.remove_prefix(close + 1);
    }
    return result.append(rest);
  }

  Result<std::string> value_of(std::string_view reference) const {
    const std::size_t mark = reference.find(":-");
    const std::string name(reference.substr(0, mark));
    const auto found = variables_.find(name);
    const bool has_default = mark != std::string_view::npos;
    if (found != variables_.end() && !(has_default && found->second.empty())) return found->second;
    if (session_ != nullptr && session_->may_be_named(name) && os::variable(name)) return *os::variable(name);
    if (has_default) return std::string(reference.substr(mark + 2));
    if (os::variable(name)) {
      return fail(Code::invalid_arguments, "{} holds a key that adze passes on only if `shell.pass_env` lists it.",
                  name);
    }
    return fail(Code::invalid_arguments, "The variable {} is not set.", excerpt(name, 80));
  }

  const Json& entry_;
  const os::SessionEnvironment* session_;
  os::Variables variables_;
};

Result<OAuthClient> read_oauth(const Json& table, const os::SessionEnvironment* session) {
  if (!table.is_null() && !table.is_object()) return fail(Code::invalid_arguments, "`oauth` must be a table.");
  const EntryReader reader(table, session);
  // The second spellings are Claude Code's.
  OAuthClient client{
      .id = TRY(reader.text(table.contains("clientId") ? "clientId" : "client_id")),
      .secret = TRY(reader.text("client_secret")),
      .metadata_url = TRY(reader.text("client_metadata_url")),
      .scopes = at(table, "scopes").is_string() ? std::vector{text_at(table, "scopes")} : TRY(reader.texts("scopes")),
      .callback_port =
          static_cast<int>(TRY(reader.amount(table.contains("callbackPort") ? "callbackPort" : "callback_port", 0)))};
  if (client.callback_port > 65535) return fail(Code::invalid_arguments, "`callback_port` must be a port.");
  note_key(client.secret);
  return client;
}

std::vector<std::string> unknown_keys_in(const Json& entry) {
  std::vector<std::string> unknown;
  const auto check = [&](const Json& table, std::string_view prefix, std::string_view known) {
    for (const auto& [key, value] : members_of(table)) {
      if (std::ranges::count(split(known, ' '), key) == 0) unknown.push_back(std::string(prefix) + excerpt(key, 60));
    }
  };
  check(entry, "",
        "type command args env cwd url headers oauth enabled disabled expand enabled_tools disabled_tools "
        "timeout_seconds start_seconds max_calls description");
  check(at(entry, "oauth"), "oauth.",
        "client_id clientId client_secret client_metadata_url scopes callback_port callbackPort");
  return unknown;
}

Result<> read_http_entry(ServerConfig& config, const EntryReader& reader) {
  config.url = TRY(reader.text("url"));
  if (!is_http_url(config.url)) return fail(Code::invalid_arguments, "`url` must start with http:// or https://.");
  const os::Variables headers = TRY(reader.table("headers"));
  for (const auto& [name, value] : headers) {
    if (!is_header_name(name)) return fail(Code::invalid_arguments, "`{}` is no header name.", excerpt(name, 60));
    config.headers.emplace_back(name, trim(value));
  }
  return {};
}

Result<> read_stdio_entry(ServerConfig& config, const EntryReader& reader, const Path& workspace) {
  const std::string program = TRY(reader.text("command"));
  if (program.empty()) return fail(Code::invalid_arguments, "It needs a `command` or a `url`.");
  const std::string folder = TRY(reader.text("cwd"));
  config.command.arguments = TRY(reader.texts("args"));
  config.command.arguments.insert(config.command.arguments.begin(), os::expand_home(program));
  config.command.environment = TRY(reader.table("env"));
  config.command.folder = folder.empty() ? workspace : workspace / os::expand_home(folder);
  return {};
}

Result<> read_entry(ServerConfig& config, const Json& entry, const Path& workspace) {
  if (!entry.is_object()) return fail(Code::invalid_arguments, "It must be a table with a `command` or a `url`.");
  for (const char* key : {"disabled", "enabled", "expand"}) {
    if (at(entry, key).is_null() || at(entry, key).is_boolean()) continue;
    return fail(Code::invalid_arguments, "`{}` must be true or false, without quotes.", key);
  }
  const EntryReader reader(entry, config.command.session.get());
  config.timeout = from_seconds(TRY(reader.amount("timeout_seconds", 120)));
  config.start_timeout = from_seconds(TRY(reader.amount("start_seconds", 30)));
  config.max_calls = std::max(1, static_cast<int>(TRY(reader.amount("max_calls", 8))));

  if (entry.contains("enabled_tools")) config.enabled_tools = TRY(reader.texts("enabled_tools"));
  config.disabled_tools = TRY(reader.texts("disabled_tools"));
  config.oauth = TRY(read_oauth(at(entry, "oauth"), config.command.session.get()));
  const std::string type = ascii_lower(text_at(entry, "type"));
  const bool has_url = !at(entry, "url").is_null();
  if (type.empty() && has_url && !at(entry, "command").is_null()) {
    return fail(Code::invalid_arguments, "It has both a `command` and a `url`. Keep one, or give its `type`.");
  }
  if (type == "stdio" || (type.empty() && !has_url)) return read_stdio_entry(config, reader, workspace);
  if (type.empty() || type == "http" || type == "streamable-http" || type == "streamable_http" ||
      type == "streamablehttp")
    return read_http_entry(config, reader);
  if (type == "sse") {
    return fail(Code::invalid_arguments,
                R"(The old SSE transport is not supported. Most servers have "http" at /mcp.)");
  }
  return fail(Code::invalid_arguments, "`type` must be stdio or http, not `{}`.", excerpt(type, 40));
}

}  // namespace

bool is_header_name(std::string_view text) {
  constexpr std::string_view legal = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
  return !text.empty() && ascii_lower(text).find_first_not_of(legal) == std::string::npos;
}

bool is_http_url(std::string_view text) {
  const std::string start = ascii_lower(text.substr(0, 8));
  return start.starts_with("http://") || start == "https://";
}

ServerConfig read_server_config(std::string name, const Json& entry, std::string source, const Path& workspace,
                                const std::shared_ptr<const os::SessionEnvironment>& session) {
  ServerConfig config{.name = std::move(name),
                      .source = std::move(source),
                      .command = {.session = session},
                      .disabled = flag_at(entry, "disabled") || !flag_at(entry, "enabled", true),
                      .unknown_keys = unknown_keys_in(entry)};
  if (const auto read = read_entry(config, entry, workspace); !read) config.problem = read.error().message;
  config.target = text_at(entry, config.url.empty() && !text_at(entry, "command").empty() ? "command" : "url");
  for (const std::string& word : texts_of(at(entry, "args"))) config.target += " " + word;
  return config;
}

}  // namespace adze::mcp

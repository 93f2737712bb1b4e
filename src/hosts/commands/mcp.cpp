// `adze mcp`
#include "hosts/commands/mcp.hpp"

#include "app/keys.hpp"
#include "app/mcp_setup.hpp"
#include "app/models.hpp"
#include "base/text.hpp"
#include "hosts/commands/table.hpp"
#include "hosts/commands/unattended_host.hpp"
#include "hosts/protocols/mcp_server.hpp"
#include "os/browser.hpp"
#include "tools/mcp/oauth/sign_in.hpp"

namespace adze {
namespace {

// The refusal that comes before a sign-in is no news to the user.
class DeafHost final : public Host {
 public:
  void on_event(const Event& /*event*/) override {}
  Approval approve(const ApprovalRequest& /*request*/, const Cancel& /*cancel*/) override { return {}; }
};

Result<std::vector<mcp::ServerConfig>> servers_of(const Invocation& invocation, Console& console) {
  const Settings settings = TRY(settings_of(invocation, console));
  const auto tell = [&console](const std::string& text) { console.tell(text); };
  const auto environment = std::make_shared<os::SessionEnvironment>();
  set_environment(*environment, settings);
  return configured_servers(settings, environment, tell);
}

Result<int> sign_in_or_out(const Invocation& invocation, Console& console) {
  DeafHost host;
  const mcp::Servers servers(TRY(servers_of(invocation, console)), host);
  mcp::Server& server = *TRY(servers.find(invocation.word(1)));
  const mcp::ServerConfig& config = server.config();
  if (!config.problem.empty()) return fail(Code::invalid_arguments, "{} See {}.", config.problem, config.source);
  if (config.url.empty())
    return fail(Code::invalid_arguments, "`{}` is a command, and only a server with a URL has a sign-in.", config.name);
  if (invocation.word(0) == "logout") {
    TRY(mcp::oauth::sign_out(config, console.cancel()));
    TRY(console.print(fmt::format("Signed out of {}.", config.name)));
    return exit_code::done;
  }
  (void)server.catalog(console.cancel());  // a refusal says where to sign in, and for what
  const auto show = [&](const std::string& url) {
    (void)console.print(fmt::format("Open this address to sign in to {}:\n{}", config.name, url));
    os::open_in_browser(url);
  };
  const auto pasted = [&](const Cancel& until) {
    return console.read_line("If the browser is on another machine, paste the address that it ends at: ", until);
  };
  TRY(mcp::oauth::sign_in(config, show, pasted, console.cancel()));
  TRY(console.print(fmt::format("Signed in to {}.", config.name)));
  return exit_code::done;
}

Result<int> list_servers(const Invocation& invocation, Console& console) {
  UnattendedHost host(invocation, console);
  const mcp::Servers servers(TRY(servers_of(invocation, console)), host);
  if (!invocation.has("check")) return print_servers(servers, invocation, console);

  servers.start();
  bool all_work = true;
  for (const auto& server : servers.all()) {
    server->wait_for_start(std::chrono::hours(24), console.cancel());
    all_work = all_work && server->status().state != "failed";
  }
  if (console.cancel().stop_requested()) return cancelled();
  TRY(print_servers(servers, invocation, console));
  return all_work ? exit_code::done : exit_code::failed;
}

// The values of a flag, each a name and a value around `separator`.
Result<Json> pairs_in(const Invocation& invocation, const std::string& flag, char separator) {
  Json pairs;
  for (const std::string& pair : invocation.flags.at(flag)) {
    const std::size_t middle = pair.find(separator);
    if (middle == 0 || middle == std::string::npos) {
      return fail(Code::invalid_arguments, "--{} takes NAME{}VALUE.", flag, separator);
    }
    const std::string_view value = std::string_view(pair).substr(middle + 1);
    pairs[pair.substr(0, middle)] = separator == ':' ? trim(value) : value;
  }
  return pairs;
}

Result<Json> server_entry(const Invocation& invocation) {
  const std::string& target = invocation.words[2];
  const std::vector<std::string> arguments(invocation.words.begin() + 3, invocation.words.end());
  const bool remote = mcp::is_http_url(target);
  if (remote ? !arguments.empty() || invocation.has("env") : invocation.has("header")) {
    return fail(Code::invalid_arguments, "Arguments and --env go with a command, and --header with a URL.");
  }
  if (!std::ranges::all_of(invocation.words, is_utf8)) return fail(Code::invalid_arguments, "Settings must be UTF-8.");
  // The server is for each workspace, so its program cannot be relative to this one.
  const bool relative = !remote && target.contains('/') && !target.starts_with('~') && !target.contains("${");
  std::error_code error;
  Json entry;
  entry[remote ? "url" : "command"] =
      relative ? std::filesystem::absolute(target, error).lexically_normal().native() : target;
  if (error) return fail(Code::invalid_arguments, "The current folder: {}", error.message());
  if (!arguments.empty()) entry["args"] = arguments;
  if (invocation.has("env")) entry["env"] = TRY(pairs_in(invocation, "env", '='));
  if (invocation.has("header")) entry["headers"] = TRY(pairs_in(invocation, "header", ':'));
  return entry;
}

Result<bool> user_has_server(const std::string& name) {
  const Json own = TRY(users_own_settings());
  return at(at(own, "mcp"), "servers").contains(name);
}

Result<int> add_server(const Invocation& invocation, Console& console) {
  const std::string& name = invocation.words[1];
  if (name.empty() ||
      ascii_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    return fail(Code::invalid_arguments, "A server's name is made of letters, digits, `-` and `_`.");
  }
  const Json entry = TRY(server_entry(invocation));
  if (TRY(user_has_server(name))) {
    return fail(Code::exists, "There is a server `{0}` already. `adze mcp remove {0}` removes it.", name);
  }
  TRY(save_setting(user_settings_path(), "mcp.servers." + name, entry));
  TRY(console.print(fmt::format("Added {} to {}. New sessions have it; `adze mcp list --check` tries it.", name,
                                user_settings_path().native())));
  return exit_code::done;
}

Result<int> remove_server(const std::string& name, Console& console) {
  if (!TRY(user_has_server(name))) {
    return fail(Code::not_found, "{} has no server `{}`. `adze mcp list` shows where each is defined.",
                user_settings_path().native(), excerpt(name, 80));
  }
  TRY(save_setting(user_settings_path(), "mcp.servers." + name, nullptr));
  if (TRY(user_has_server(name))) {  // its name holds a dot
    return fail(Code::failed, "Remove `{}` from {} by hand.", name, user_settings_path().native());
  }
  TRY(console.print(fmt::format("Removed {}.", name)));
  return exit_code::done;
}

Result<int> run_mcp(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  const std::size_t count = invocation.words.size();
  if (count == 0 || (action == "list" && count == 1)) return list_servers(invocation, console);
  if (action == "serve" && count == 1) return serve_mcp(invocation, console);
  if (action == "add" && count >= 3) return add_server(invocation, console);
  if (action == "remove" && count == 2) return remove_server(invocation.word(1), console);
  if ((action == "login" || action == "logout") && count == 2) return sign_in_or_out(invocation, console);
  return usage_error(mcp_command());
}

}  // namespace

Result<int> print_servers(const mcp::Servers& servers, const Invocation& invocation, Console& console) {
  Json rows;
  for (const auto& server : servers.all()) {
    const mcp::ServerConfig& config = server->config();
    const mcp::Server::Status status = server->status();
    rows.push_back({{"id", config.name},
                    {"name", config.name},
                    {"target", config.target},
                    {"source", config.source},
                    {"state", status.state},
                    {"detail", status.detail}});
  }
  if (rows.empty() || invocation.has("json")) {
    return print_listing(invocation, console, rows, {},
                         "No MCP server is configured. `adze mcp add NAME -- COMMAND` adds one.");
  }
  // No table: commands and paths are long, and a server's last words have several lines.
  for (const Json& row : rows) {
    TRY(console.print(fmt::format("{} ({}): {}\n  from {}", text_at(row, "name"), text_at(row, "state"),
                                  excerpt(text_at(row, "target"), 400), printable(text_at(row, "source")))));
    for (const std::string_view line : split_lines(text_at(row, "detail"))) TRY(console.print("  " + printable(line)));
  }
  return exit_code::done;
}

Subcommand mcp_command() {
  return {"mcp",
          "list [--check] | add NAME URL | add NAME -- COMMAND... | remove NAME | login NAME | logout NAME | serve",
          "Manage MCP servers, or serve adze's tools to another agent",
          run_mcp,
          {{"check", "", "With list: connect to each server"},
           {"env", "NAME=VALUE", "With add: a variable for the command"},
           {"header", "NAME:VALUE", "With add: a header for the URL, such as a token"}}};
}

}  // namespace adze

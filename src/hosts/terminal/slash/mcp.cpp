// /mcp
#include "hosts/commands/mcp.hpp"

#include "app/mcp_setup.hpp"
#include "base/text.hpp"
#include "hosts/terminal/slash/commands.hpp"
#include "tools/mcp/server.hpp"

namespace adze::terminal {

Result<> manage_mcp(SlashCall& call) {
  const std::vector<std::string> words = call.words();
  const std::string action = words.empty() ? "list" : ascii_lower(words.front());
  if (action == "add" || action == "remove") return run_namesake(call);
  const bool signs = action == "login" || action == "logout";
  if (signs) TRY(run_namesake(call));
  const bool restart = (signs || action == "restart") && words.size() == 2;
  if (!restart && (action != "list" || words.size() > 1)) {
    return fail(
        Code::invalid_arguments,
        "Usage: /mcp [restart NAME | login NAME | logout NAME | add NAME URL | add NAME -- COMMAND... | remove NAME]");
  }
  auto servers = call.runtime().servers;
  if (!servers) servers = std::make_shared<mcp::Servers>(std::vector<mcp::ServerConfig>(), call.runtime().host);
  if (restart) {
    mcp::Server* server = TRY(servers->find(words[1]));
    server->stop();
    call.bridge.post(mail::Progress{"Starting " + words[1]});
    (void)server->catalog(call.cancel());  // the listing tells how it went
  }
  const Result<int> code = print_servers(*servers, {}, call);
  return code ? Result<>() : std::unexpected(code.error());
}

}  // namespace adze::terminal

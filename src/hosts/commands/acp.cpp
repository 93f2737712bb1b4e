// `adze acp`
#include "base/text.hpp"
#include "hosts/commands/table.hpp"
#include "hosts/protocols/acp_agent.hpp"

namespace adze {

Subcommand acp_command() {
  const auto run = [](const Invocation& invocation, Console& console) -> Result<int> {
    if (!invocation.words.empty()) return usage_error(acp_command());
    if (!invocation.has("login")) return serve_acp(invocation, console);
    const auto provider =
        console.read_line("For which provider, such as anthropic, openai, gemini or openrouter? ", console.cancel());
    if (!provider) return cancelled();
    return auth_command().run({.words = {"set", std::string(trim(*provider))}, .options = invocation.options}, console);
  };
  return {"acp",
          "",
          "Serve the agent to an editor, over the Agent Client Protocol",
          run,
          {{"login", "", "Ask for a provider's key and store it, for an editor's sign-in"}}};
}

}  // namespace adze

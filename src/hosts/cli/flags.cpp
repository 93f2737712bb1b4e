#include "hosts/cli/flags.hpp"

#include "base/text.hpp"

namespace adze {

std::span<const Flag> common_flags() {
  static constexpr auto flags = std::to_array<Flag>({
      {"print", "PROMPT", "Run headless and print the answer; - reads the prompt from stdin", "", 'p'},
      {"json", "", "Print events, or a listing, as JSON"},
      {"stdin", "", "Wait for piped input, however long it is silent"},
      {"image", "FILE", "Attach an image to the prompt"},
      {"output-schema", "FILE", "The answer must be JSON that fits this schema"},
      {"check", "COMMAND", "Must pass when the model has answered, or the model goes on", "check.command"},
      {"fail-on-refusal", "", "Exit with 4, not 0, when a call was refused"},
      {"max-steps", "N", "Stop after N requests to the model (headless: 200)"},
      {"max-cost", "USD", "Stop once the run has cost this much"},
      {"max-seconds", "N", "Stop after this long"},
      {"mode", "MODE", "normal, plan, orchestrate, auto or yolo", "policy.mode"},
      {"plan", "", "Only read and plan"},
      {"orchestrate", "", "Delegate the work to workers"},
      {"auto", "", "Work in a sandbox, and ask only where a review is unsure"},
      {"yolo", "", "Ask only before publishing, and where a rule says so"},
      {"auto-approve", "", "With nobody to ask, let calls through that are not risky"},
      {"allow", "RULE", "Grant a tool, shell(WORDS), edit(GLOB) or observe", "policy.allow"},
      {"ask", "RULE", "Ask about such calls in each mode", "policy.ask"},
      {"deny", "RULE", "Refuse a tool, shell(WORDS), read(GLOB), edit(GLOB) or fetch(HOST)", "policy.deny"},
      {"sandbox", "LEVEL", "off, workspace or read-only", "sandbox.level"},
      {"allow-host", "HOST", "Sandboxed commands reach only such hosts", "sandbox.allow_hosts"},
      {"ask-hosts", "", "Ask about each host that a sandboxed command wants"},
      {"provider", "NAME", "anthropic, openai, gemini, openrouter, ollama, local, a cloud, or your own",
       "model.provider"},
      {"model", "NAME", "The model", "model.name", 'm'},
      {"fallback-model", "NAME", "Takes over when the model is overloaded or gone", "model.fallback"},
      {"base-url", "URL", "The provider's API, or any that speaks Chat Completions", "model.base_url"},
      {"effort", "LEVEL", "none, minimal, low, medium, high, xhigh or max", "model.effort"},
      {"workspace", "DIR", "Work there instead of in the current folder", "", 'C'},
      {"add-dir", "DIR", "Also read and change that folder", "workspace.add_dirs"},
      {"read-dir", "DIR", "Also read that folder", "workspace.read_dirs"},
      {"worktree", "NAME", "Work in a git worktree of that name"},
      {"agent", "NAME", "Work as that named agent"},
      {"plugin-dir", "DIR", "Load a Claude Code plugin", "plugins.dirs"},
      {"append-system-prompt", "TEXT", "Add this to the system prompt", "prompt.append"},
      {"bare", "", "Load no settings, instructions, skills, hooks, memory or servers"},
      {"tools", "A,B", "Register only these tools"},
      {"mcp-config", "FILE", "Use the MCP servers in this file too", "mcp.config"},
      {"continue", "", "Go on with this workspace's latest session"},
      {"resume", "[NAME]", "Go on with that session, by its name or the start of its id; or pick one", "", 'r'},
      {"name", "NAME", "Name the session"},
      {"fork", "", "With --continue or --resume: go on in a copy"},
      {"no-session", "", "Record no session"},
      {"plain", "", "No colours and nothing that moves, for screen readers"},
      {"debug-log", "FILE", "Append each request, child and decision to this file"},
      {"config", "KEY=VALUE", "Set one setting", "", 'c'},
      {"yes", "", "Agree to a download or an undo without a question"},
      {"help", "", "Show this help", "", 'h'},
      {"version", "", "Show the version"},
  });
  return flags;
}

Result<Options> options_from(const GivenFlags& given) {
  Options options;
  const auto choose_session = [&](SessionChoice::Which which, const std::string& id) -> Result<> {
    if (options.session.which != SessionChoice::Which::fresh && options.session.which != which) {
      return fail(Code::invalid_arguments, "Give only one of --continue, --resume and --no-session.");
    }
    options.session.which = which;
    options.session.id = id;
    return {};
  };
  for (const auto& [flag, value] : given) {
    const std::string_view name = flag.name;
    if (!flag.setting.empty()) options.overrides.emplace_back(flag.setting, value);
    if (mode_named(name)) options.overrides.emplace_back("policy.mode", name);
    if (name == "config") options.overrides.push_back(TRY(parse_override(value)));
    if (name == "workspace" && value.empty()) return fail(Code::invalid_arguments, "--workspace needs a folder.");
    if (name == "check" && trim(value).empty()) return fail(Code::invalid_arguments, "--check needs a command.");
    if (name == "workspace") options.workspace = value;
    if (name.ends_with("-dir") && value.empty()) return fail(Code::invalid_arguments, "--{} needs a folder.", name);
    if (name == "name") options.name = value;
    if (name == "agent") options.agent = value;
    if (name == "bare") options.overrides.emplace_back(bare_key, true);
    if (name == "ask-hosts") options.overrides.emplace_back("sandbox.ask_hosts", true);
    if (name == "json") options.scripted = true;
    if (name == "continue") TRY(choose_session(SessionChoice::Which::latest, ""));
    if (name == "resume") TRY(choose_session(SessionChoice::Which::by_id, value));
    if (name == "no-session") TRY(choose_session(SessionChoice::Which::none, ""));
    if (name == "fork") options.session.fork = true;
    if (name == "tools") {
      for (const std::string_view tool : split(value, ',')) {
        if (!trim(tool).empty()) options.tools.emplace_back(trim(tool));
      }
      if (options.tools.empty()) return fail(Code::invalid_arguments, "--tools needs the name of a tool.");
    }
  }
  using enum SessionChoice::Which;
  if (options.session.fork && options.session.which != latest && options.session.which != by_id) {
    return fail(Code::invalid_arguments, "--fork needs --continue or --resume ID.");
  }
  return options;
}

}  // namespace adze

// What a cloned repository brings: Claude Code's settings, rules and hooks, agents, imports and commands.
#include "app/agents.hpp"
#include "app/compat/hooks.hpp"
#include "app/compat/names.hpp"
#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "tools/skills/expand.hpp"
#include "workspace/front_matter.hpp"
#include "workspace/setup_files.hpp"

namespace adze::fuzz {
namespace {

void read_brought_settings(const std::string& text) {
  for (const bool trusted : {false, true}) {
    compat::Brought brought;
    compat::add_settings(brought, "/p/.claude/settings.json", text, "/p", trusted);
    require(trusted || (brought.hooks.empty() && brought.variables.empty() && brought.folders.empty() &&
                        !brought.rules.contains("allow") && !brought.hooks_are_off),
            "nothing that loosens the rules holds without trust");
    for (const auto& table : brought.hooks) (void)compat::hooks_in(table, "/p", brought.warnings);
  }
  if (const auto rule = compat::parse_rule(text, compat::RuleUse::restricts, "/p", "/p"))
    (void)rule->denies({{"git", "push"}});
}

void read_setup(std::string_view bytes) {
  const std::string text = to_utf8(std::string(bytes));
  read_brought_settings(text);
  (void)parse_agent(text, "/p/a.md");
  (void)imports_in(text);
  if (const auto front = FrontMatter::of(text)) (void)front->list("paths");
  const skills::Skill command{.is_command = true};
  (void)skills::expand(command, text, "'planted-word' b",
                       [&](const std::string& script, const os::Variables&) -> Result<std::string> {
                         require(text.contains("planted-word") || !script.contains("planted-word"),
                                 "an argument is never part of a script");
                         return "";
                       });
  (void)skills::expand(command, "$1 $ARGUMENTS[1]", text, {});
}

const Target setup_target(
    "setup", read_setup,
    {R"json({"permissions": {"deny": ["Read(./a/**)"], "allow": ["Bash(a:*)"], "additionalDirectories": ["x"]}, // note
         "env": {"A": 1}, "hooks": {"PreToolUse": [{"matcher": "Bash|a.*",
         "hooks": [{"command": "x", "if": "Bash(a *)", "args": ["b"]}]}]}})json",
     "Bash(git * main)", "Edit(//a/**/*.{c,h})", "WebFetch(domain:*.example.com)",
     "---\nname: a\ndescription: b: #c\ntools: Read, Bash(a, b)\npaths:\n  - \"a/*\"\nmaxTurns: 3\n---\n",
     "@a.md `@b` \n```\n@c\n```\n", "$0 $1 \\$2 $0.10 $ARGUMENTS $ARGUMENTS[1] !`echo \"$1\" '$ARGUMENTS' $2`"});

}  // namespace
}  // namespace adze::fuzz

// Commands here are judged, never run.
#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "policy/bash/parse.hpp"
#include "policy/commands/classify.hpp"

namespace adze::fuzz {
namespace {

Effects classified(const std::string& line) {
  static const Workspace workspace = Workspace::open("/usr/share").value();
  return commands::classify(line, {}, {.workspace = workspace, .folder = workspace.root(), .home = "/home/user"});
}

void judge_bash(std::string_view input) {
  const std::string line(input);
  const Effects effects = classified(line);
  require(effects.why.empty() == (effects.danger < Danger::risky), "a risk has a reason");
  require(bash::parse(line).error.empty() || effects.danger >= Danger::risky, "what cannot be parsed is risky");
  if (line.contains('\0') || line.size() > 100'000) return;

  require(classified("reboot\n" + line).danger == Danger::destructive, "nothing that follows excuses a command");
  const Effects echoed = classified(bash::command_line(std::vector<std::string>{"echo", line}));
  require(echoed.danger == Danger::observing, "quoted text is only data");
  require(echoed.command->parts.size() == 1 && echoed.command->parts[0].words == std::vector<std::string>{"echo", line},
          "quoting keeps a word");
}

const Target bash_target("bash", judge_bash,
                         {"cd a && ls -l *.c | grep -e \"x$y\" >o 2>&1 || echo ${z:-`pwd`} $((1+2)) &",
                          "cat <<-E | sh\n\t$(ls {a,b} ~/x)\n\tE\nf() { case $1 in a|b) [[ a =~ (b|c) ]];; esac; }",
                          "for x in $'\\x41' @(a|b); do a[1]=(b) env -C d xargs -I{} sed 's/a/b/' {}; done",
                          "if find . ! -name x -exec bash -c 'git -C a push +b' \\; ; then eval \"awk 1 <(ls)\"; fi"});

}  // namespace
}  // namespace adze::fuzz

// Commands here are judged, never run.
#include "policy/commands/classify.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include "base/text.hpp"
#include "policy/rule.hpp"
#include "support/scratch.hpp"

namespace adze::commands {
namespace {

using Parts = std::vector<std::vector<std::string>>;

class Classify : public testing::Test {
 protected:
  static Workspace make_workspace(const test::Scratch& home) {
    for (const char* name : {"src/main.cpp", "build/app", "docs/a.md", "README.md", ".env", "certs/dev.pem",
                             ".git/HEAD", ".adze/config.toml"}) {
      home.write(std::string("project/") + name, "");
    }
    home.run("ln -s /etc project/out; ln -s .env project/notes; ln project/.env project/twin");
    return test::must(Workspace::open(home.path() / "project"));
  }

  Effects judged(const std::string& line, const os::Variables& variables = {}) const {
    return classify(line, variables, around);
  }

  test::Scratch scratch;
  Workspace workspace = make_workspace(scratch);
  Path home = workspace.root().parent_path();
  Surroundings around{.workspace = workspace,
                      .folder = workspace.root(),
                      .home = home,
                      .temporary = {"/tmp", "/var/tmp"},
                      .secrets = {home / ".gnupg", home / ".config/adze"},
                      .sandboxed = true};
};

TEST_F(Classify, EachCommandOfTheTableHasItsClass) {
  constexpr std::array names = {"[observing]", "[ordinary]", "[risky]", "[destructive]"};
  const std::string table = test::must(os::read_file("tests/policy/commands.txt", 1 << 20));
  std::string_view wanted;
  std::size_t count = 0;
  for (const std::string_view line : split_lines(table)) {
    if (line.empty() || line.starts_with('#')) continue;
    if (std::ranges::count(names, line) > 0) {
      wanted = line;
      continue;
    }
    const Effects effects = judged(replace_all(line, "⏎", "\n"));
    EXPECT_EQ(names[std::to_underlying(effects.danger)], wanted) << line << "\n" << effects.why;
    EXPECT_EQ(effects.why.empty(), effects.danger < Danger::risky) << line;
    ++count;
  }
  EXPECT_GE(count, 300U);
}

TEST_F(Classify, GitObservesOnlyInASandbox) {
  around.sandboxed = false;
  EXPECT_EQ(judged("git status").danger, Danger::ordinary);
  EXPECT_EQ(judged("ls").danger, Danger::observing);
}

TEST_F(Classify, VariablesAreJudgedWithTheCommand) {
  const Effects effects = judged("ls", {{"LD_PRELOAD", "x.so"}});
  EXPECT_EQ(effects.danger, Danger::ordinary);
  EXPECT_EQ(effects.command->parts.front().variables, std::vector<std::string>{"LD_PRELOAD=x.so"});
  EXPECT_NE(judged("A+=b make").command->parts.front().variables, judged("A=b make").command->parts.front().variables);
  EXPECT_EQ(judged("git log", {{"GIT_PAGER", "rm -rf ~"}}).danger, Danger::destructive);
}

TEST_F(Classify, PartsHoldEachCommandThatWouldRun) {
  Parts parts;
  std::ranges::transform(judged("a 'x y' | b $(c) && timeout 5 sh -c 'd; e'").command->parts, std::back_inserter(parts),
                         &CommandPart::words);
  EXPECT_EQ(parts, (Parts{{"a", "x y"},
                          {"c"},
                          {"b", "${_}"},
                          {"timeout", "5", "sh", "-c", "d; e"},
                          {"sh", "-c", "d; e"},
                          {"d"},
                          {"e"}}));
}

TEST_F(Classify, WhatWordsDoNotShowCannotBeGranted) {
  for (const char* line :
       {"ls > m", "ls 2>> m", "ls <> m", "A=$B ls", "A=1; ls", "env A=$B ls", "export A=1", "ls ${A:=1}", "ls() { :; }",
        "for PATH in .; do ls; done", "{ ls; } > m", "ls < /dev/tcp/host/80", "ls '"}) {
    EXPECT_FALSE(judged(line).command->grantable) << line;
  }
  for (const char* line : {"ls >/dev/null 2>&1", "ls < m", "ls <<< a=b", "ls a=b '>' m"}) {
    EXPECT_TRUE(judged(line).command->grantable) << line;
  }
}

TEST_F(Classify, ADownloadMakesTheOutputUnverified) {
  for (const char* line : {"curl example.com", "echo $(wget -O- example.com)", "git clone x", "gh issue view 1",
                           "git -C a ls-remote", "pnpm --filter a add b", "uv pip install a", "glab mr view 1"}) {
    EXPECT_TRUE(judged(line).unverified) << line;
  }
  EXPECT_FALSE(judged("echo curl; make install; npm test; git grep fetch").unverified);
}

TEST_F(Classify, WhatIsTooMuchToJudgeIsRisky) {
  const auto repeated = [](std::string_view text, int times) {
    std::string all;
    while (times-- > 0) all += text;
    return all;
  };
  for (const std::string& line :
       {repeated("$(", 50'000), repeated("eval ", 1000) + "ls", repeated("nice ", 1000) + "ls",
        repeated("find a b c d e f g h -exec ", 40) + "ls", "rm -r " + repeated("{a,b}", 40)}) {
    EXPECT_EQ(judged(line).danger, Danger::risky) << line.substr(0, 40);
  }
}

TEST(Rules, TheOneThatIsOfferedNamesTheKindOfCommand) {
  for (const auto& [command, rule] :
       std::map<std::string, std::string>{{"ls -l src", "shell(ls)"},
                                          {"git commit -m x", "shell(git commit)"},
                                          {"git add a", "shell(git add)"},
                                          {"npm run test -- x", "shell(npm run test)"},
                                          {"cargo build -r", "shell(cargo build)"},
                                          {"python -m pytest -q", "shell(python -m pytest)"},
                                          {"bash run.sh a", "shell(bash run.sh)"}}) {
    const auto views = split(command, ' ');
    const CommandPart words{{views.begin(), views.end()}};
    EXPECT_EQ(rule_for(words).text(), rule);
    EXPECT_TRUE(test::must(Rule::parse(rule)).grants(words)) << command;
  }
}

}  // namespace
}  // namespace adze::commands

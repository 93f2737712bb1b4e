#include <gtest/gtest.h>

#include "base/text.hpp"
#include "support/rig.hpp"

namespace adze {
namespace {

// The commands are judged, and never run.
TEST(Grants, ATestAndCommitLoopNeedsFewApprovals) {
  test::Rig rig(Overrides{{"policy.mode", "normal"}});
  rig.workspace.write("src/app/parser.py", "");
  rig.workspace.write("tests/test_parser.py", "");
  const std::string text = test::must(os::read_file("tests/policy/loop.txt", 1 << 16));
  std::vector<std::string> asked;
  std::size_t commands = 0;
  for (const std::string_view line : split_lines(text)) {
    if (line.starts_with('#')) continue;
    ++commands;
    const ToolCall call{"id", "shell", dump({{"command", replace_all(line, "⏎", "\n")}})};
    const Decision decision = test::must(rig.runtime->agent().dispatcher().judge(call));
    if (decision.verdict == Verdict::allow) continue;
    asked.emplace_back(line);
    for (const std::string& rule : decision.rules) test::must(rig.runtime->policy->grant(rule, GrantScope::session));
  }
  EXPECT_EQ(commands, 100);
  EXPECT_LE(asked.size(), 5) << join(asked, "\n");
}

}  // namespace
}  // namespace adze

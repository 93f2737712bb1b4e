#include <gtest/gtest.h>

#include "extensions/repetition.hpp"
#include "extensions/written_call.hpp"
#include "support/rig.hpp"
#include "tools/exec/check.hpp"

namespace adze {
namespace {

bool is_written_call(std::string_view text) {
  return ends_in_written_call(text, [](std::string_view name) { return name == "shell"; });
}

TEST(WrittenCall, IsFoundInEachModelsFormat) {
  for (const char* text : {
           R"(<tool_call>{"name": "made_up", "arguments": {}}</tool_call>)",
           "Let me look.\n<tool_call>\n{\"name\": \"shell\", \"arguments\": {}}\n",
           "<function=shell>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>",
           R"(Checking: <function_calls><invoke name="shell"></invoke></function_calls>)",
           R"([TOOL_CALLS]shell[ARGS]{"command": "ls"})",
           R"(<|python_tag|>{"name": "shell", "parameters": {}})",
           "<｜tool▁calls▁begin｜>shell{}<｜tool▁calls▁end｜>\r\n",
           "{\n  \"name\": \"shell\",\n  \"arguments\": {\"command\": \"ls\"}\n}",
           "Listing.\n[{\"type\": \"function\", \"function\": {\"name\": \"shell\", \"arguments\": \"{}\"}}]",
           "```json\n{\"name\": \"shell\", \"arguments\": {}}\n```",
           "I'll run it like this:\n\n```json\n{\"name\": \"shell\", \"arguments\": {}}\n```",
           R"([shell(command="ls")])",
           "I need more information:\n<tool_call>{}</tool_call>",
           "Now I need to format the code:\n<tool_call>{}</tool_call>",
           "Reading examples/a.py:\n<tool_call>{}</tool_call>",
           "It looks like the file is missing, so I list the folder:\n<tool_call>{}</tool_call>",
           "Running the tests:\n```\n{\"name\": \"shell\", \"arguments\": {}}\n```",
           R"(I will run it: {"name": "shell", "arguments": {}})",
           "Let me run it.\n    {\"name\": \"shell\", \"arguments\": {}}",
           "<tool_call>{}</tool_call><|im_end|>",
       }) {
    EXPECT_TRUE(is_written_call(text)) << text;
  }
}

TEST(WrittenCall, OneThatIsOnlyShownIsAnAnswer) {
  for (const char* text : {
           "Qwen writes `<tool_call>{}</tool_call>`",
           "<tool_call>{}</tool_call> is what the parser looks for.",
           "The format is: <tool_call>{}</tool_call>",
           "The log holds this line.\n```\n<tool_call>{}</tool_call>\n```",
           "It said\n> <tool_call>{}</tool_call>",
           "For example:\n{\"name\": \"shell\", \"arguments\": {}}",
           R"({"name": "left-pad", "arguments": 2})",
           R"({"name": "shell", "description": "Runs it.", "parameters": {}})",
           "shell(1)",
           "The unknown request was:\n```\n{\"name\": \"shell\", \"arguments\": {}}\n```",
           "The first line of calls.jsonl is:\n```\n{\"name\": \"shell\", \"arguments\": {}}\n```",
           "I fixed it. The line now reads:\n```\nshell(command=\"ls\")\n```",
           "The parser looks for <tool_call> and then reads to the end, see [1]",
           R"(The log holds {"name": "shell", "arguments": {}})",
           "```",
           "``````",
           "",
       }) {
    EXPECT_FALSE(is_written_call(text)) << text;
  }
}

TEST(Repetition, CountsWholeCyclesAtTheEnd) {
  const auto times = [](std::string_view letters) {
    std::vector<std::string> rounds;
    for (const char letter : letters) rounds.emplace_back(1, letter);
    return times_repeated(rounds);
  };
  EXPECT_EQ(times(""), 0);
  EXPECT_EQ(times("aaab"), 1);
  EXPECT_EQ(times("xaaa"), 3);
  EXPECT_EQ(times("bababab"), 3);
  EXPECT_EQ(times("aabaabaab"), 3);
  EXPECT_EQ(times("abcdabcdabcd"), 1);
}

TEST(Repetition, RoundsThatWaitDoNotCount) {
  const test::Rig rig;
  const auto guard = repetition_guard();
  Step step{.calls = {{"id", "shell", "{}"}}, .results = {std::make_shared<const ToolResult>()}};
  for (int round = 0; round < 30; ++round) {
    step.elapsed = Millis(round % 2 == 0 ? 5001 : 1);
    EXPECT_EQ(test::must(guard->after_step(rig.runtime->agent().context(), step)), std::nullopt);
  }
}

TEST(Check, WithAPersonItRunsOnlyAfterATurnThatChangedFiles) {
  test::Rig rig(Overrides{{"check.command", "true"}});
  rig.host.on_approve = [](const ApprovalRequest&) { return Approval(); };
  for (const auto& [command, runs] : {std::pair("perl -e 1", 0), std::pair("touch made", 1)}) {
    rig.model->script = {test::calls({{"shell", {{"command", command}}}})};
    rig.prompt("go");
    EXPECT_EQ(at(rig.runtime->check->outcome(), "runs"), runs) << command;
  }
}

}  // namespace
}  // namespace adze

#include <gtest/gtest.h>

#include "base/text.hpp"
#include "policy/grant_store.hpp"
#include "support/rig.hpp"

namespace adze {
namespace {

using test::must;

std::vector<std::string> stored_rules(const GrantStore& store) {
  std::vector<std::string> texts;
  for (const Rule& rule : must(store.load())) texts.push_back(rule.text());
  return texts;
}

TEST(Grants, Version1Opens) {
  const test::Scratch workspace;
  const GrantStore store(workspace.path());
  const std::string stored = must(os::read_file("tests/data/grants-1.json", 4096));
  must(os::replace_file(store.file(), replace_all(stored, "WORKSPACE", workspace.path().native())));
  EXPECT_EQ(stored_rules(store), (std::vector<std::string>{"shell(git commit)", "shell('my tool' run)", "pykernel"}));
}

TEST(Grants, AFileThatCannotBeReadIsNeverReplaced) {
  const test::Scratch workspace;
  const GrantStore store(workspace.path());
  for (const std::string content :
       {"{", R"({"version":2})", R"({"version":1,"workspace":"/other","allow":["shell"]})"}) {
    must(os::replace_file(store.file(), content));
    EXPECT_FALSE(store.load());
    EXPECT_FALSE(store.add({Rule::Kind::tool, "pykernel"}));
    EXPECT_EQ(must(os::read_file(store.file(), 4096)), content);
  }
}

TEST(Grants, AnApprovalLastsAsLongAsItsScope) {
  const Overrides normal = {{"policy.mode", "normal"}};
  for (const auto& [scope, questions] :
       {std::pair(GrantScope::once, 3), std::pair(GrantScope::session, 2), std::pair(GrantScope::workspace, 1)}) {
    test::Rig rig(normal);
    int asked = 0;
    rig.host.on_approve = [&, chosen = scope](const ApprovalRequest& request) {
      ++asked;
      return Approval{Approval::Answer::yes, chosen, request.decision.rules};
    };
    EXPECT_TRUE(rig.call("shell", {{"command", "touch a"}}).ok());
    EXPECT_TRUE(rig.call("shell", {{"command", "touch b"}}).ok());
    rig.restart(normal);
    EXPECT_TRUE(rig.call("shell", {{"command", "touch c"}}).ok());
    EXPECT_EQ(asked, questions);
  }
}

TEST(PlanMode, AnApprovedCommandStillWritesNothing) {
  test::Rig rig(Overrides{{"policy.mode", "plan"}});
  rig.host.on_approve = [](const ApprovalRequest&) { return Approval{Approval::Answer::yes}; };
  const ToolResult result = rig.call("shell", {{"command", "touch made"}});
  EXPECT_TRUE(result.text.contains("Read-only file system")) << result.text;
  EXPECT_EQ(rig.call("shell", {{"command", "touch made"}, {"unsandboxed", true}}).error, Code::denied);
  EXPECT_EQ(rig.call("pykernel", {{"code", "open('made', 'w')"}}).error, Code::denied);
  EXPECT_FALSE(os::exists(rig.workspace.path() / "made"));
}

TEST(PlanMode, BindsARunningWorkerFromItsNextCall) {
  test::Rig rig;
  int worker_steps = 0;
  rig.model->answer = [&](const Request& request, const Cancel&) -> ModelResult<Reply> {
    if (request.purpose != Purpose::worker || ++worker_steps > 2) return test::says("done");
    if (worker_steps == 2) rig.runtime->gate->set_mode(Mode::plan);
    return test::calls({{"write_file", {{"path", worker_steps == 1 ? "before" : "after"}, {"content", ""}}}});
  };
  EXPECT_TRUE(rig.call("subagent", {{"task", "write twice"}}).ok());
  EXPECT_TRUE(os::exists(rig.workspace.path() / "before"));
  EXPECT_FALSE(os::exists(rig.workspace.path() / "after"));
}

TEST(Modes, TheModelIsToldOfEachChangeOnce) {
  test::Rig rig(Overrides{{"policy.mode", "normal"}});
  for (const Mode mode : {Mode::normal, Mode::plan, Mode::plan, Mode::normal}) {
    rig.runtime->gate->set_mode(mode);
    rig.prompt("go");
  }
  const Messages messages = rig.model->requests().back().messages;
  std::vector<std::string> notices;
  for (const auto& message : messages) {
    if (message->topic == "mode") notices.push_back(message->text);
  }
  ASSERT_EQ(notices.size(), 2U);
  EXPECT_TRUE(notices[0].contains("plan mode") && notices[1].contains("normal mode"));
}

}  // namespace
}  // namespace adze

#include "core/agent.hpp"

#include <gtest/gtest.h>

#include <set>
#include "support/rig.hpp"

namespace adze {
namespace {

std::vector<std::string> texts_sent(const test::Rig& rig) {
  const Request request = rig.model->requests().back();
  std::vector<std::string> texts;
  texts.reserve(request.messages.size());
  for (const auto& message : request.messages) texts.push_back(message->text);
  return texts;
}

TEST(Agent, MissingAndRepeatedCallIdsAreReplaced) {
  const test::Rig rig;
  Reply reply;
  for (const char* id : {"", "same", "same", "odd id!"})
    reply.message.calls.push_back({id, "context", R"({"action":"status"})"});
  rig.model->script = {reply, reply};
  rig.prompt("go");
  std::set<std::string> ids;
  const Request last = rig.model->requests().back();
  for (const auto& message : last.messages) {
    if (message->role == Role::tool && !message->is_error) ids.insert(message->call_id);
  }
  EXPECT_EQ(ids.size(), 8);
  EXPECT_TRUE(ids.contains("same") && !ids.contains("") && !ids.contains("odd id!"));
}

TEST(Agent, SteeringThatComesDuringTheLastReplyGetsAnotherStep) {
  const test::Rig rig;
  rig.model->answer = [&](const Request& request, const Cancel&) {
    if (request.messages.size() == 1) rig.runtime->agent().context().inbox->post({.text = "also this"});
    return test::says("done");
  };
  EXPECT_EQ(rig.prompt("go").steps, 2);
  EXPECT_EQ(texts_sent(rig), (std::vector<std::string>{"go", "done", "also this"}));
}

TEST(Agent, ThrottlingIsWaitedOutOnlyWhereAPersonCanInterrupt) {
  test::Rig rig;
  const auto throttled = std::unexpected(ModelError{ModelError::Kind::throttled, "slow down", Millis(0)});
  rig.model->script.assign(6, throttled);
  EXPECT_EQ(rig.prompt("go").status, Status::error);
  rig.host.on_approve = [](const ApprovalRequest&) { return Approval(); };
  rig.model->script.assign(6, throttled);
  EXPECT_EQ(rig.prompt("go").status, Status::success);
}

TEST(Agent, ARewindLastsThroughARestartAndRewritesNothing) {
  test::Rig rig({}, {});
  rig.prompt("one");
  rig.prompt("two");
  const std::string before = test::must(os::read_file(rig.runtime->session_path, 1 << 20));
  Transcript& transcript = *rig.runtime->agent().context().transcript;
  test::must(transcript.rewind(transcript.prompts().at(1).entry_id));
  rig.restart({}, {SessionChoice::Which::latest});
  rig.prompt("three");
  EXPECT_EQ(texts_sent(rig), (std::vector<std::string>{"one", "done", "three"}));
  EXPECT_TRUE(test::must(os::read_file(rig.runtime->session_path, 1 << 20)).starts_with(before));
}

}  // namespace
}  // namespace adze

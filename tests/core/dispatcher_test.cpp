#include "core/dispatcher.hpp"

#include <gtest/gtest.h>

#include <barrier>
#include <latch>
#include <random>

#include "support/rig.hpp"

namespace adze {
namespace {

using test::Rig;

Tool probe_tool(std::function<Result<ToolResult>(const Json&, CallContext&)> run,
                const Effects& effects = {.tier = Tier::read}) {
  return {.name = "probe",
          .params = {{.name = "n", .type = Type::integer}},
          .lane = Lane::free,
          .prepare = [run = std::move(run), effects](const Json& arguments, CallContext&) -> Result<Prepared> {
            return Prepared{.effects = effects, .subject = dump(arguments), .run = [=](CallContext& call) {
                              return run(arguments, call);
                            }};
          }};
}

std::vector<ToolCall> probe_calls(int count) {
  std::vector<ToolCall> calls;
  calls.reserve(count);
  for (int n = 0; n < count; ++n) calls.push_back({fmt::format("c{}", n), "probe", fmt::format(R"({{"n":{}}})", n)});
  return calls;
}

TEST(Dispatcher, SixteenCallsRunAtOnceAndResultsKeepCallOrder) {
  const Rig rig;
  std::barrier together(Scheduler::slots);
  std::atomic<int> running = 0;
  rig.runtime->tools().add(probe_tool([&](const Json& arguments, CallContext&) -> Result<ToolResult> {
    EXPECT_LE(++running, Scheduler::slots);
    together.arrive_and_wait();
    --running;
    return ToolResult{.text = dump(arguments["n"])};
  }));
  const auto results = rig.runtime->agent().dispatcher().run(probe_calls(3 * Scheduler::slots), {});
  for (std::size_t n = 0; n < results.size(); ++n) EXPECT_EQ(results[n]->text, std::to_string(n));
}

TEST(Scheduler, JobsThatWaitForWorkersTakeNoSlot) {
  const std::vector<Claim> claims(Scheduler::slots + 4, {.takes_slot = false});
  std::latch all(std::ssize(claims));
  Scheduler().run(claims, [&](std::size_t) { all.arrive_and_wait(); });
  EXPECT_TRUE(all.try_wait());
}

TEST(Scheduler, AJobStartsOnlyAfterEachEarlierOneThatItConflictsWith) {
  std::mt19937 random(1);
  Scheduler scheduler;
  for (int round = 0; round < 100; ++round) {
    std::vector<Claim> claims(1 + random() % 30);
    for (Claim& claim : claims)
      claim = {static_cast<Lane>(random() % 4), random() % 3 == 0 ? std::to_string(random() % 2) : ""};
    std::vector<std::atomic<int>> done(claims.size());
    scheduler.run(claims, [&](std::size_t i) {
      for (std::size_t before = 0; before < i; ++before) {
        const Lane a = claims[before].lane;
        const Lane b = claims[i].lane;
        const bool by_lane = a != Lane::free && b != Lane::free && (a != b || a == Lane::changes);
        const bool by_key = !claims[i].key.empty() && claims[i].key == claims[before].key;
        EXPECT_TRUE(done[before] == 1 || !(by_lane || by_key)) << round;
      }
      std::this_thread::yield();
      ++done[i];
    });
    EXPECT_TRUE(std::ranges::all_of(done, [](const auto& count) { return count == 1; }));
  }
}

TEST(Dispatcher, AToolThatThrowsGetsAResult) {
  const Rig rig;
  rig.runtime->tools().add(
      probe_tool([](const Json&, CallContext&) -> Result<ToolResult> { throw std::runtime_error("oops\xFF"); }));
  const ToolResult result = rig.call("probe", {});
  EXPECT_EQ(result.error, Code::failed);
  EXPECT_TRUE(result.text.ends_with("oops\uFFFD"));
}

TEST(Dispatcher, CallsThatWaitAreInterruptedWithoutRunning) {
  const Rig rig;
  CancelScope scope;
  Tool tool = probe_tool([&](const Json&, CallContext&) -> Result<ToolResult> {
    scope.cancel();
    return ToolResult{.text = "ran"};
  });
  tool.lane = Lane::changes;
  rig.runtime->tools().add(tool);
  const auto results = rig.runtime->agent().dispatcher().run(probe_calls(2), scope.token());
  EXPECT_EQ(results[0]->text, "ran");
  EXPECT_EQ(results[1]->error, Code::interrupted);
}

TEST(Dispatcher, RewrittenArgumentsAreWhatIsApprovedAndRun) {
  struct Rewriter : Extension {
    Result<std::optional<Json>> before_call(const CallView& /*view*/) override { return Json{{"n", 7}}; }
  };
  Rig rig(Overrides{{"policy.mode", "normal"}});
  rig.runtime->tools().add(
      probe_tool([](const Json& arguments, CallContext&) { return ToolResult{.text = dump(arguments)}; }, {}));
  const Extensions extensions = {std::make_shared<Rewriter>()};
  Dispatcher dispatcher(rig.runtime->agent().context(), *rig.runtime->gate, extensions);
  EXPECT_EQ(dispatcher.run("probe", "{}", {})->error, Code::approval_required);
  std::string shown;
  rig.host.on_approve = [&](const ApprovalRequest& request) {
    shown = request.preview + request.call.arguments;
    return Approval{Approval::Answer::yes};
  };
  EXPECT_EQ(dispatcher.run("probe", "{}", {})->text, R"({"n":7})");
  EXPECT_EQ(shown, R"({"n":7}{"n":7})");
}

TEST(Dispatcher, OnlyPassingFailuresOfSafeCallsAreRepeated) {
  const auto tries = [](bool switched_on, bool safe, bool transient) {
    const Rig rig(Overrides{{"extensions.retry", switched_on}});
    int count = 0;
    const auto run = [&](const Json&, CallContext&) -> Result<ToolResult> {
      ++count;
      return std::unexpected(Error{Code::timeout, "slow", transient});
    };
    rig.runtime->tools().add(probe_tool(run, {.tier = Tier::read, .retry_safe = safe}));
    rig.call("probe", {});
    return count;
  };
  EXPECT_EQ(tries(true, true, true), 4);
  EXPECT_EQ(tries(false, true, true) + tries(true, false, true) + tries(true, true, false), 3);
}

}  // namespace
}  // namespace adze

// Times the dispatch of 100 calls that do nothing, as one reply of a model would bring them: arguments, policy,
// extensions, events, and a log entry for each result. Fails when the median is 0.3 ms or more.
//
// That leaves out the file. A session also writes each entry before it reports the result, so the same run times the
// calls with a real log, and 100 bare writes beside them.
#include <algorithm>
#include <cstdlib>

#include "app/assemble.hpp"
#include "base/bytes.hpp"
#include "os/environment.hpp"

namespace adze {
namespace {

constexpr int calls_in_reply = 100;
constexpr std::size_t rounds = 2000;
constexpr double target_ms = 0.3;

class SilentHost final : public Host {
 public:
  void on_event(const Event& /*event*/) override {}
  Approval approve(const ApprovalRequest& /*request*/, const Cancel& /*cancel*/) override { return {}; }
};

class UnwrittenLog final : public SessionLog {
 public:
  const std::string& id() const override { return id_; }
  Result<> append(std::string_view /*entry*/) override { return {}; }
  std::string latest_id() const override { return ""; }
  Result<> flush() override { return {}; }
  Result<> sync() override { return {}; }
  Result<> replay(const OnEntry& /*on_entry*/, std::string_view /*holding*/) override { return {}; }
  Result<> rewind_to_before(std::string_view /*entry_id*/) override { return {}; }
  Result<> put_blob(const std::string& /*name*/, std::string_view /*bytes*/) override { return {}; }
  Result<std::string> get_blob(const std::string& name) override { return fail(Code::not_found, "{}", name); }

 private:
  std::string id_ = "unwritten";
};

Tool idle_tool() {
  return {.name = "idle", .tier = Tier::read, .lane = Lane::reads, .prepare = [](const Json&, CallContext&) {
            return Prepared{.effects = {.tier = Tier::read, .plan_safe = true},
                            .run = [](CallContext&) { return ToolResult{.text = "ok"}; }};
          }};
}

template <class Work>
double milliseconds_for(const Work& work) {
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

Result<double> time_dispatch(Agent& agent) {
  Transcript& transcript = *agent.context().transcript;
  transcript.rewrite("benchmark", {});
  Reply reply;
  for (int i = 0; i < calls_in_reply; ++i) reply.message.calls.push_back({"call_" + random_hex(12), "idle", "{}"});
  const std::vector<ToolCall> calls = transcript.add_reply(std::move(reply));
  Dispatcher::Results results;
  const double took = milliseconds_for([&] { results = agent.dispatcher().run(calls, {}); });
  for (const auto& result : results) {
    if (!result->ok()) return fail(Code::failed, "{}", result->text);
  }
  return took;
}

double time_writes(int fd) {
  const std::string entry(150, 'x');
  return milliseconds_for([&] {
    for (int i = 0; i < calls_in_reply; ++i) (void)os::write_some(fd, entry);
  });
}

// Gives the median.
double print_spread(std::string_view what, std::vector<double> times) {
  std::ranges::sort(times);
  fmt::print("{}: median {:.3f} ms, 99th percentile {:.3f} ms\n", what, times[rounds / 2], times[rounds * 99 / 100]);
  return times[rounds / 2];
}

Result<bool> meets_target(const Path& scratch) {
  SilentHost host;
  std::filesystem::create_directories(scratch / "work");
  const auto runtime = TRY(assemble({.workspace = scratch / "work", .kind = SessionKind::tools}, host, {}));
  runtime->tools().add(idle_tool());
  Agent unwritten(
      {.host = host, .tools = runtime->tools(), .transcript = TRY(Transcript::open(std::make_unique<UnwrittenLog>()))},
      *runtime->gate, runtime->lead->extensions, nullptr);
  const os::Fd file = TRY(os::open_to_append(scratch / "writes"));
  std::vector<double> without_file;
  std::vector<double> with_file;
  std::vector<double> writes;
  while (writes.size() < rounds) {
    without_file.push_back(TRY(time_dispatch(unwritten)));
    with_file.push_back(TRY(time_dispatch(runtime->agent())));
    writes.push_back(time_writes(file.get()));
  }
  const double dispatch = print_spread("100 calls, without the log's file", std::move(without_file));
  const double logged = print_spread("100 calls, each result written", std::move(with_file));
  const double write = print_spread("100 bare writes", std::move(writes));
  fmt::print("The written calls take {:.1f} times as long as the bare writes\n", logged / write);
  return dispatch < target_ms;
}

}  // namespace
}  // namespace adze

int main() {
  const adze::Path scratch = std::filesystem::temp_directory_path() / ("adze-bench-" + adze::random_hex(12));
  ::clearenv();
  ::setenv("HOME", (scratch / "home").c_str(), 1);
  const auto met = adze::meets_target(scratch);
  std::filesystem::remove_all(scratch);
  if (!met) fmt::print(stderr, "{}\n", met.error().message);
  return met.value_or(false) ? 0 : 1;
}

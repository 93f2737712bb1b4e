#include "hosts/batch/unit.hpp"

#include "hosts/batch/attempt.hpp"
#include "hosts/batch/results.hpp"
#include "os/http.hpp"
#include "os/wait.hpp"

namespace adze::batch {

namespace {

// One line, after which the input stays open.
Result<Json> read_order() {
  std::string text;
  std::array<char, 16384> buffer{};
  while (!text.ends_with('\n') && text.size() < max_message_bytes) {
    const std::size_t count = TRY(os::read_some(os::standard_input, buffer));
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  return parse_json(text).value_or(Json());
}

}  // namespace

Result<int> run_unit(const Invocation& invocation, Console& console) {
  const std::jthread loading([] { (void)os::load_http(); });  // while git works
  const auto started = Clock::now();
  const Json order = TRY(read_order());
  const Json& keys = at(order, "keys");
  if (!keys.is_object())
    return fail(Code::invalid_arguments, "`batch item` is for adze's own use. See `adze batch run`.");
  const Path out = std::filesystem::absolute(invocation.value("out"));
  const Path ledger = order.contains("ledger") ? Path(text_at(order, "ledger")) : Path(out.native() + ".spent");
  CancelScope scope(console.cancel());
  const std::jthread lifeline([&](const Cancel& leaving) {
    if (flag_at(order, "ends_with_input") && os::wait_readable(os::standard_input, never, leaving) == os::Woke::ready)
      scope.cancel();
  });
  const Attempt attempt{
      invocation, scope.token(), keys, out, {number_at(order, "budget"), ledger}, std::make_shared<Meter>()};

  Json result = blank_result(text_at(keys, "id"), text_at(order, "definition"));
  const auto may_go_on = [&] {
    return at(result, "status") == "failed" && at(result, "attempts") < integer_at(keys, "attempts", 1) &&
           attempt.meter->total().cost_usd.value_or(0) < number_at(keys, "max_cost").value_or(HUGE_VAL);
  };
  for (int count = 1; count == 1 || may_go_on(); ++count) {
    result["attempts"] = count;
    const auto made = make_attempt(attempt, result);
    if (scope.token().stop_requested()) return exit_code::interrupted;
    if (!made && made.error().code == Code::limit) return exit_code::limit;
    if (!made) result.update({{"status", "error"}, {"text", made.error().message}, {"reason", made.error().message}});
  }
  result["usage"] = to_json(attempt.meter->total());
  result["seconds"] = std::chrono::duration<double>(since(started)).count();
  TRY(os::replace_file(out / "result.json", dump(result, 2) + '\n', os::Durable::no));
  return exit_code::done;
}

}  // namespace adze::batch

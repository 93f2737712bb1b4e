// `adze batch`. See docs/batch.md.
#include "base/text.hpp"
#include "hosts/batch/push.hpp"
#include "hosts/batch/report.hpp"
#include "hosts/batch/run.hpp"
#include "hosts/batch/unit.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

// What --only and --shard leave.
Result<std::vector<const batch::Item*>> chosen_items(std::span<const batch::Item> items, const Invocation& invocation) {
  const std::string given = invocation.has("shard") ? invocation.value("shard") : "0/1";
  const auto parts = split(given, '/');
  const std::int64_t shard = parse_integer(parts.front()).value_or(-1);
  const std::int64_t shards = parts.size() == 2 ? parse_integer(parts.back()).value_or(0) : 0;
  if (shard < 0 || shard >= shards) return fail(Code::invalid_arguments, "--shard takes I/N, with I from 0 to N - 1.");
  const auto only = invocation.has("only") ? invocation.flags.at("only") : std::vector<std::string>();
  for (const std::string& id : only) {
    if (std::ranges::count(items, id, &batch::Item::id) == 0)
      return fail(Code::invalid_arguments, "There is no item `{}`.", excerpt(id, 80));
  }
  std::vector<const batch::Item*> chosen;
  for (const batch::Item& item : items) {
    if ((&item - items.data()) % shards == shard && (only.empty() || std::ranges::count(only, item.id) > 0))
      chosen.push_back(&item);
  }
  return chosen;
}

Result<int> run_batch(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  if (invocation.value("out").empty()) return usage_error(batch_command());
  if (action == "item") return batch::run_unit(invocation, console);
  if (invocation.words.size() != 2 || std::ranges::count(split("run list report push", ' '), action) == 0)
    return usage_error(batch_command());
  const Path file = invocation.word(1);
  const std::vector<batch::Item> items = TRY(batch::read_plan(file));
  const std::vector<const batch::Item*> chosen = TRY(chosen_items(items, invocation));
  const batch::Results results(invocation.value("out"));
  const auto report = [&] { return batch::write_report(to_utf8(file.filename()), items, results); };

  if (action == "push" && !os::is_folder(results.folder()))
    return fail(Code::invalid_arguments, "{} holds no results. --out names the folder of a run.",
                results.folder().native());
  if (action == "push") return batch::push_patches(chosen, results, invocation, console);
  if (action == "report") {
    TRY(console.print(TRY(report()).native()));
    return exit_code::done;
  }
  if (action == "list") {
    Json rows = Json::array();
    for (const batch::Item* item : chosen) rows.push_back(results.of(*item));
    return print_listing(invocation, console, rows, {"id", "status"}, "No item is chosen.");
  }
  const batch::Totals totals = TRY(batch::run_items(chosen, results, invocation, console));
  const bool interrupted = console.cancel().stop_requested();
  const bool has_rest = totals.counts.back() > 0;
  console.tell(fmt::format("{}. {}{}", chosen.empty() ? "No item is chosen" : totals.text(),
                           !has_rest ? ""
                           : interrupted || !invocation.has("max-cost")
                               ? "The same command goes on from here. "
                               : "--max-cost was reached; another run goes on from here. Items that it stopped start "
                                 "anew and are paid for again, which fewer --jobs make rarer. ",
                           interrupted ? "" : "The report is " + TRY(report()).native()));
  return interrupted                                            ? exit_code::interrupted
         : totals.counts[0] + totals.counts[1] == chosen.size() ? exit_code::done
                                                                : exit_code::failed;
}

}  // namespace

Subcommand batch_command() {
  return {"batch",
          "run|list|report|push FILE --out DIR",
          "Make one change in many repositories, or run an evaluation",
          run_batch,
          {{"out", "DIR", "The folder of results"},
           {"jobs", "N", "Run this many items at once (4; on Ray, one for each CPU)"},
           {"only", "ID", "Take just this item"},
           {"shard", "I/N", "Take the part I of N, counted from 0"},
           {"ray", "ADDRESS", "Run the items on that Ray cluster"},
           {"branch", "NAME", "The new branch that `push` makes"}}};
}

}  // namespace adze

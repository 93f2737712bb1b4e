#include "hosts/batch/run.hpp"

#include "base/text.hpp"
#include "hosts/batch/pool.hpp"
#include "hosts/batch/scratch.hpp"
#include "hosts/cli/flags.hpp"
#include "hosts/headless/headless.hpp"
#include "os/disk.hpp"

namespace adze::batch {
namespace {

Result<std::vector<std::string>> flags_for_units(const Invocation& invocation) {
  std::vector<std::string> flags;
  for (const Flag& flag : common_flags()) {
    if (!invocation.has(flag.name) || flag.name == "max-cost" || flag.name == "json") continue;
    if (std::ranges::count(split("workspace worktree continue resume name image output-schema stdin", ' '), flag.name) >
        0) {
      return fail(Code::invalid_arguments, "--{} has no meaning for a batch, whose items start afresh.", flag.name);
    }
    for (const std::string& value : invocation.flags.find(flag.name)->second) {
      flags.push_back(flag.value_name.empty() ? fmt::format("--{}", flag.name)
                                              : fmt::format("--{}={}", flag.name, value));
    }
  }
  return flags;
}

// A flag wins over the file's default, and an item's own key over both.
Json order_for(const Item& item, const Invocation& invocation) {
  Json keys = item.keys;
  const auto is_overridden = [&](std::string_view setting) {
    return std::ranges::any_of(invocation.options.overrides, [&](const auto& each) { return each.first == setting; });
  };
  for (const std::string& key : item.inherited) {
    const auto is_its_setting = [&](const auto& row) { return key == row.first && is_overridden(row.second); };
    if (std::ranges::any_of(settings_of_keys, is_its_setting) ||
        (key != "mode" && key != "max_cost" && invocation.has(replace_all(key, "_", "-"))))
      keys.erase(key);
  }
  return {{"keys", std::move(keys)}, {"definition", item.definition}};
}

class Progress {
 public:
  Progress(std::size_t all, const Invocation& invocation, Console& console)
      : all_(all),
        invocation_(invocation),
        console_(console),
        has_bar_(os::is_terminal(os::standard_error) && !invocation.has("plain")) {
    const Lock lock(mutex_);
    draw();
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { wipe(); }

  Result<> add(const Item& item, const Json& result) {
    const Lock lock(mutex_);
    ++done_;
    totals_.add(result);
    wipe();
    const bool is_capped = invocation_.has("max-cost") || item.keys.contains("max_cost");
    if (is_capped && at(result, "steps") > 0 && !totals_.usage.cost_usd && !std::exchange(warned_, true)) {
      console_.tell(
          "The limits on cost have no effect: this model's price is not known. The setting `models` can give it.");
    }
    const std::string line =
        fmt::format("{:9}  {}  {}", text_at(result, "status"), item.id, excerpt(text_at(result, "reason"), 160));
    TRY(invocation_.has("json") ? console_.print_json(result) : console_.print(trim(line)));
    draw();
    return {};
  }

 private:
  void wipe() const {
    if (has_bar_) (void)os::write_all(os::standard_error, "\r\x1B[K");
  }

  void draw() const REQUIRES(mutex_) {
    constexpr std::size_t width = 20;
    const std::size_t full = width * done_ / all_;
    const std::string cost = totals_.usage.cost_usd ? fmt::format("  ${:.2f}", *totals_.usage.cost_usd) : "";
    const std::string line =
        fmt::format("[{:#<{}}{:{}}] {}/{}{}  {}", "", full, "", width - full, done_, all_, cost, totals_.text());
    if (has_bar_) (void)os::write_all(os::standard_error, head_of(line, 78));
  }

  const std::size_t all_;
  const Invocation& invocation_;
  Console& console_;
  const bool has_bar_;
  Mutex mutex_;
  std::size_t done_ GUARDED_BY(mutex_) = 0;
  Totals totals_ GUARDED_BY(mutex_);
  bool warned_ GUARDED_BY(mutex_) = false;
};

Result<> carry_out(Work work, const Results& results, const Invocation& invocation, Console& console) {
  const Scratch staging = TRY(Scratch::in(results.folder() / ".partial"));
  Progress progress(work.items.size(), invocation, console);
  work.staging = staging.path();
  work.order_of = [&](const Item& item) { return order_for(item, invocation); };
  work.results = &results;
  work.finish = [&](const Item& item, const Path& folder, std::string_view last_words) -> Result<> {
    if (!os::exists(folder / "result.json")) {
      Json result = blank_result(item.id, item.definition);
      result["reason"] = result["text"] = last_words;
      TRY(os::replace_file(folder / "result.json", dump(result, 2) + '\n'));
    }
    // A run on another machine may have been faster.
    if (!results.is_done(item)) TRY(results.publish(item, folder));
    return progress.add(item, results.of(item));
  };
  return invocation.has("ray") ? run_on_ray(work, invocation.value("ray"), console.cancel())
                               : run_here(work, console.cancel());
}

}  // namespace

Result<Totals> run_items(std::span<const Item* const> items, const Results& results, const Invocation& invocation,
                         Console& console) {
  const std::int64_t jobs = invocation.has("jobs") ? parse_integer(invocation.value("jobs")).value_or(0) : 4;
  if (jobs < 1 || (jobs > 256 && !invocation.has("ray")))
    return fail(Code::invalid_arguments, "--jobs takes a whole number from 1 to 256.");
  std::vector<const Item*> left;
  for (const Item* item : items) {
    if (results.is_done(*item)) continue;
    TRY(results.check_place(*item));
    left.push_back(item);
  }
  const Work work{.items = left,
                  .flags = TRY(flags_for_units(invocation)),
                  .jobs = invocation.has("ray") && !invocation.has("jobs") ? 0 : static_cast<std::size_t>(jobs),
                  .budget = TRY(limits_from(invocation)).cost_usd};
  TRY(Settings::load("/", invocation.options.overrides));  // a wrong flag is told once, and not by each item
  if (!left.empty()) TRY(carry_out(work, results, invocation, console));
  Totals totals;
  for (const Item* item : items) totals.add(results.of(*item));
  return totals;
}

}  // namespace adze::batch

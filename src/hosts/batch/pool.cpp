#include "hosts/batch/pool.hpp"

#include "base/bytes.hpp"
#include "hosts/batch/shared_number.hpp"
#include "hosts/commands/command.hpp"
#include "os/disk.hpp"
#include "os/run.hpp"
#include "os/wait.hpp"
#include "rpc/readers.hpp"

namespace adze::batch {
namespace {

// With the providers' keys, which the unit needs.
os::Command with_whole_environment(std::vector<std::string> arguments) {
  return {.arguments = std::move(arguments), .session = std::make_shared<os::SessionEnvironment>()};
}

Result<> run_one(const Work& work, std::size_t index, const Cancel& cancel) {
  const Item& item = *work.items[index];
  Json order = work.order_of(item);
  const Path ledger = work.staging / "spent";
  if (work.budget && shared_number(ledger) >= *work.budget) return {};
  if (work.budget) order.update({{"budget", *work.budget}, {"ledger", ledger.native()}});
  const Path folder = work.staging / std::to_string(index);
  os::Command command = with_whole_environment({os::own_program(), "batch", "item", "--out", folder});
  command.arguments.insert(command.arguments.end(), work.flags.begin(), work.flags.end());
  const os::Finished ran =
      TRY(os::run(command, {.input = dump(order), .timeout = std::chrono::years(1), .keep_bytes = 2000}, cancel));
  const bool put_off = ran.cancelled || ran.exit_code == exit_code::limit || ran.exit_code == exit_code::interrupted;
  return put_off
             ? Result<>()
             : work.finish(item, folder, fmt::format("Its process ended with {}. {}", ran.exit_code, trim(ran.err)));
}

// A second run on the same folder waits for the item, and does not pay for it again.
Result<> run_claimed(const Work& work, std::size_t index, const Cancel& cancel) {
  const Item& item = *work.items[index];
  const Path place = std::filesystem::weakly_canonical(work.results->folder() / item.id);
  const Path file = os::cache_folder() / "batch" / ("claim-" + content_hash(place.native()));
  // Without the lock, an item is at worst done twice.
  const auto claim = os::lock_file(file, cancel, std::chrono::years(1));
  Result<> outcome = work.results->is_done(item) || cancel.stop_requested() ? Result<>() : run_one(work, index, cancel);
  if (claim) os::remove_file(file);
  return outcome;
}

// That of the virtual environment which holds this program, if there is one.
std::string python_for_ray() {
  const Path beside = os::own_program().parent_path() / "python3";
  return os::exists(beside.parent_path() / "../pyvenv.cfg") ? beside.native() : "python3";
}

}  // namespace

Result<> run_here(const Work& work, const Cancel& cancel) {
  CancelScope scope(cancel);
  std::atomic<std::size_t> next = 0;
  std::vector<Result<>> outcomes(std::min(work.jobs, work.items.size()));
  std::vector<std::jthread> threads;
  threads.reserve(outcomes.size());
  for (Result<>& outcome : outcomes) {
    threads.emplace_back([&] {
      for (std::size_t index = next++; index < work.items.size() && !scope.token().stop_requested(); index = next++) {
        outcome = run_claimed(work, index, scope.token());
        if (!outcome) scope.cancel();
      }
    });
  }
  threads.clear();
  for (const Result<>& outcome : outcomes) TRY(outcome);
  return {};
}

// The driver, adze/ray.py, reads its task and then an order a line. For each that has ended, it fills the folder of
// that number and writes a line.
Result<> run_on_ray(const Work& work, const std::string& address, const Cancel& cancel) {
  const Path orders = work.staging / "orders";
  const os::Fd file = TRY(os::open_to_append(orders));
  const Json task = {{"address", address},
                     {"flags", work.flags},
                     {"jobs", work.jobs},
                     {"staging", work.staging.native()},
                     {"budget", work.budget ? Json(*work.budget) : Json()}};
  TRY(os::write_all(file.get(), dump(task) + '\n'));
  for (const Item* item : work.items) TRY(os::write_all(file.get(), dump(work.order_of(*item)) + '\n'));

  os::Command command = with_whole_environment({python_for_ray(), "-m", "adze.ray"});
  command.folder = work.staging;  // Python would import from the current folder
  os::Pipe ended = TRY(os::make_pipe());
  os::Child driver = TRY(os::Child::spawn(
      command, {TRY(os::open_to_read(orders)).get(), os::standard_error, os::standard_error, ended.write.get()}));
  ended.write.close();

  Result<> outcome;
  rpc::LineReader lines(
      [&](const Result<std::string_view>& line) {
        const Json news = parse_json(line.value_or("")).value_or(Json());
        const auto index = static_cast<std::size_t>(integer_at(news, "index", -1));
        if (outcome && index < work.items.size())
          outcome = work.finish(*work.items[index], work.staging / std::to_string(index), text_at(news, "last_words"));
      },
      max_message_bytes);
  std::array<char, 4096> buffer{};
  while (outcome && os::wait_readable(ended.read.get(), never, cancel) == os::Woke::ready) {
    const std::size_t count = TRY(os::read_some(ended.read.get(), buffer));
    if (count == 0) break;
    lines.feed({buffer.data(), count});
  }
  if (!outcome || driver.wait(never, cancel).value_or(0) == 0) return outcome;
  return fail(Code::failed, "The Ray driver failed; its words are above. It needs the Python package adze[ray] for {}.",
              python_for_ray());
}

}  // namespace adze::batch

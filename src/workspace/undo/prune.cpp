#include "workspace/undo/prune.hpp"

#include <ranges>
#include <set>

#include "base/time.hpp"
#include "os/disk.hpp"

namespace adze::undo {
namespace {

bool is_older(const Path& path, std::chrono::seconds age) {
  std::error_code missing;
  const auto time = std::filesystem::last_write_time(path, missing);
  return missing || std::chrono::floor<std::chrono::seconds>(std::chrono::file_clock::now() - time) >= age;
}

Result<> prune_history(const Store& store, const Retention& retention) {
  std::set<Digest> needed;
  for (const Entry& entry : TRY(store.latest())) needed.insert(entry.state.digest);
  std::set<std::int64_t> kept;
  std::uint64_t bytes = 0;
  const std::vector<Record> records = TRY(store.records());
  for (const Record& record : std::views::reverse(records)) {
    std::set<Digest> more;
    const auto count = [&](std::span<const Change> changes) {
      for (const Change& change : changes) {
        for (const State& state : {change.before, change.after}) {
          if (state.has_content() && !needed.contains(state.digest) && more.insert(state.digest).second)
            bytes += state.size;
        }
      }
    };
    count(record.changes);
    for (const Step& step : record.steps) count(step.changes);
    const bool too_old = integer_at(record.head, "time") < unix_time() - retention.age.count();
    if (too_old || (!kept.empty() && (bytes > retention.bytes || kept.size() >= retention.records))) break;
    needed.merge(more);
    kept.insert(record.id);
  }
  // Oldest first, and records before copies, so that a kill leaves a history without holes.
  for (const std::int64_t id : TRY(store.record_ids())) {
    if (!kept.contains(id)) TRY(store.remove_record(id));
  }
  return store.contents().keep_only({needed.begin(), needed.end()});
}

void remove_unless_in_use(const Path& folder) {
  const auto lock = Store::lock(folder, {}, Millis(0));
  const auto store = Store::open(folder);
  if (!lock || !store) return;
  if (const auto turns = store->claim_open_turns(); !turns || std::ranges::any_of(*turns, &OpenTurn::running)) return;
  std::error_code ignored;
  // It goes first, because it vouches for copies.
  std::filesystem::remove(folder / "latest", ignored);
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace

Result<> prune(const Store& store, const Retention& retention, const Cancel& cancel) {
  {
    const os::Fd lock = TRY(Store::lock(store.path(), cancel));
    if (!TRY(store.claim_open_turns()).empty()) return {};
    TRY(prune_history(store, retention));
    std::error_code ignored;
    for (const Path& file : os::list_folder(store.path())) {
      if (file.filename().native().starts_with(".staged-")) std::filesystem::remove(file, ignored);
    }
    std::filesystem::remove(store.path() / "pruned", ignored);
    TRY(os::open_to_append(store.path() / "pruned"));
  }
  for (const Path& other : os::list_folder(store.path().parent_path())) {
    if (other != store.path() && !cancel.stop_requested() && is_older(other, retention.age))
      remove_unless_in_use(other);
  }
  for (const Path& owner : os::list_folder(Store::owners())) {
    if (!os::exists(Store::root() / os::read_regular_file(owner, 100).value_or(""))) os::remove_file(owner);
  }
  return {};
}

Result<> prune_when_due(const Store& store, const Retention& retention, std::span<const Step> latest_steps,
                        const Cancel& cancel) {
  std::uint64_t bytes = 0;
  for (const Step& step : latest_steps) {
    for (const Change& change : step.changes) bytes += change.before.size + change.after.size;
  }
  if (bytes <= retention.bytes / 64 && !is_older(store.path() / "pruned", std::chrono::hours(1))) return {};
  return prune(store, retention, cancel);
}

}  // namespace adze::undo

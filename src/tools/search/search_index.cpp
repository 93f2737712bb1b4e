#include "tools/search/search_index.hpp"

#include <algorithm>
#include <bit>

#include "tools/search/block_reader.hpp"
#include "tools/search/literal_finder.hpp"
#include "tools/search/required_literals.hpp"

namespace adze {
namespace {

// Of a summary and its place in the table, with what malloc adds.
constexpr std::size_t summary_overhead = 160;
constexpr std::uint64_t max_summarised_bytes = std::uint64_t{64} << 20;

std::size_t summary_key(std::string_view path) { return std::hash<std::string_view>()(path); }

// File times move in ticks, so a file that changed just now could change again and keep its stamp. A time of whole
// seconds betrays a file system whose ticks may be two seconds long.
bool has_settled(const os::EntryStamp& stamp) {
  const Millis tick(stamp.changed_ns % 1'000'000'000 == 0 ? 2100 : 100);
  return std::chrono::nanoseconds(stamp.changed_ns) < std::chrono::system_clock::now().time_since_epoch() - tick;
}

Result<GramFilter> filter_of_file(BlockReader& reader, int fd, std::uint64_t size, const Cancel& cancel) {
  static const LiteralFinder twins(ascii_twins);
  if (size > max_summarised_bytes) return GramFilter();
  if (const auto started = reader.start(fd); !started) {
    if (started.error().code == Code::not_text) return GramFilter::Builder(0).finish();
    return std::unexpected(started.error());
  }
  GramFilter::Builder builder(size);
  while (const auto block = TRY(reader.next(cancel))) {
    if (twins.find(block->text) != std::string_view::npos) return GramFilter();
    builder.add(block->text);
  }
  return builder.finish();
}

}  // namespace

SearchIndex::Summaries::Summaries(SummaryList list)
    : list_(std::move(list)), slots_(std::bit_ceil(3 * list_.size() + 1)) {
  for (std::uint32_t place = 0; const Summary& summary : list_) {
    std::size_t slot = summary.key;
    while (slots_[slot & (slots_.size() - 1)] != 0) ++slot;
    slots_[slot & (slots_.size() - 1)] = ++place;
  }
}

auto SearchIndex::Summaries::find(std::size_t key) const -> const Summary* {
  for (std::size_t slot = key; const std::uint32_t place = slots_[slot & (slots_.size() - 1)]; ++slot) {
    if (list_[place - 1].key == key) return &list_[place - 1];
  }
  return nullptr;
}

SearchIndex::Query::Query(std::shared_ptr<const Summaries> summaries, std::span<const std::string> literals)
    : summaries_(std::move(summaries)) {
  for (const std::string& literal : literals) literals_.emplace_back(literal);
  if (literals_.empty()) literals_.emplace_back("");
}

// Cache misses here would be a tenth of a search. A folder lists its files in the same order each time, so the next
// summary is known early, and its filter loads while the kernel stamps this file.
auto SearchIndex::Query::summary_of(const WalkEntry& file) -> const Summary* {
  const SummaryList& list = summaries_->list();
  const std::size_t key = summary_key(file.path);
  std::size_t& next = guesses_[file.thread].place;
  const Summary* found = next < list.size() && list[next].key == key ? &list[next] : summaries_->find(key);
  if (found != nullptr) next = found - list.data() + 1;
  if (next < list.size()) {
    for (const Grams& literal : literals_) list[next].filter.prefetch(literal);
  }
  return found;
}

bool SearchIndex::Query::rules_out(const WalkEntry& file) {
  if (const Summary* known = summary_of(file)) {
    const auto& [key, stamp, filter] = *known;
    // A file that will be read needs no look at its stamp.
    if (std::ranges::any_of(literals_, std::bind_front(&GramFilter::may_hold, &filter))) return false;
    if (const auto now = file.stamp(); now && *now == stamp) return true;
  }
  unknown_files_.fetch_add(1, std::memory_order_relaxed);
  return false;
}

std::shared_ptr<const SearchIndex::Summaries> SearchIndex::current() const {
  const Lock lock(mutex_);
  return summaries_;
}

void SearchIndex::publish(SummaryList list) {
  auto other = std::make_shared<const Summaries>(std::move(list));
  const Lock lock(mutex_);
  summaries_.swap(other);
}

void SearchIndex::catch_up(const Query& done, const WalkOptions& walked) {
  const Lock lock(mutex_);
  if (done.unknown_files_ < limits_.least_files || Clock::now() < resting_until_ || busy_.exchange(true)) return;
  const WalkOptions options{.start = walked.start, .ignoring = walked.ignoring, .parallel = false};
  builder_ = std::jthread([this, options](const Cancel& cancel) {
    if (sleep_until(after(limits_.delay), cancel)) {
      if (const auto paths = drop_outdated(options, cancel)) summarise(*paths, cancel);
    }
    busy_ = false;
  });
}

// Gives the files that now have no summary. The old ones go before new ones are made, to stay within the limit.
Result<std::vector<std::string>> SearchIndex::drop_outdated(const WalkOptions& options, const Cancel& cancel) {
  const auto before = current();
  // A walk of the whole workspace keeps only what it meets, which rids the index of deleted files.
  std::vector<bool> keep(before->list().size(), !options.start.empty());
  std::vector<std::string> wanted;
  const auto visit = [&](const WalkEntry& entry) {
    if (!entry.is_file() || workspace_.is_protected(entry.path)) return true;
    const auto* known = before->find(summary_key(entry.path));
    const bool unchanged = known != nullptr && entry.stamp().value_or(os::EntryStamp()) == known->stamp;
    if (known != nullptr) keep[known - before->list().data()] = unchanged;
    if (!unchanged && wanted.size() < limits_.memory / (2 * summary_overhead)) wanted.emplace_back(entry.path);
    return true;
  };
  TRY(walk(workspace_, options, visit, cancel));
  SummaryList kept;
  for (std::size_t place = 0; place < keep.size(); ++place) {
    if (keep[place]) kept.push_back(before->list()[place]);
  }
  publish(std::move(kept));
  return wanted;
}

void SearchIndex::summarise(std::span<const std::string> paths, const Cancel& cancel) {
  SummaryList summaries = current()->list();
  std::size_t memory = 0;
  for (const auto& summary : summaries) memory += summary_overhead + summary.filter.bytes();
  BlockReader reader;
  const auto add = [&](const std::string& path) -> Result<> {
    const os::Fd file = TRY(workspace_.folder().open_to_read(path));
    // Before the content is read: whatever changes that later also changes the stamp.
    const os::EntryStamp stamp = TRY(os::stamp_entry(file.get(), ""));
    if (!has_settled(stamp)) return {};
    GramFilter filter = TRY(filter_of_file(reader, file.get(), stamp.size, cancel));
    if (memory += summary_overhead + filter.bytes(); memory > limits_.memory) return {};
    summaries.push_back({summary_key(path), stamp, std::move(filter)});
    return {};
  };
  const std::size_t known_before = summaries.size();
  summaries.reserve(known_before + paths.size());
  for (const std::string& path : paths) {
    if (cancel.stop_requested() || memory > limits_.memory) break;
    (void)add(path);  // a file that cannot be read stays unknown, and searches will report it
  }
  const std::size_t still_unknown = paths.size() - (summaries.size() - known_before);
  publish(std::move(summaries));
  // Otherwise each search of a tree that does not fit would start this work again.
  const Lock lock(mutex_);
  if (still_unknown >= limits_.least_files) resting_until_ = after(Millis(60'000));
}

}  // namespace adze

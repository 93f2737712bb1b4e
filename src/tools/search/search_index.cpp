#include "tools/search/search_index.hpp"

#include "tools/search/literal_finder.hpp"
#include "tools/search/required_literals.hpp"

namespace adze {
namespace {

constexpr std::size_t filter_overhead = 32;  // what malloc and the shared pointer add
constexpr std::uint64_t max_summarised_bytes = std::uint64_t{256} << 20;

}  // namespace

std::size_t SearchIndex::Summary::bytes() const {
  std::size_t sum = filter.bytes() == 0 ? 0 : filter.bytes() + filter_overhead;
  for (const Part& part : parts) sum += sizeof part + part.filter.bytes() + filter_overhead;
  return sum;
}

SearchIndex::File* SearchIndex::find(std::string_view path) {
  const auto found = std::ranges::lower_bound(files_, path, std::less<>(), &File::path);
  return found != files_.end() && found->path == path ? &*found : nullptr;
}

void SearchIndex::apply(const Feed::Update& update) {
  const ListedItem* item = update.now;
  obstacles_.erase(update.path);
  if (item != nullptr && item->search != Sight::beneath_hidden &&
      (item->search != Sight::shown || (item->is_folder() && item->unreadable)))
    obstacles_.emplace(update.path, *item);

  const bool wanted =
      item != nullptr && item->is_file() && item->is_searched() && !workspace_.is_in_inner_folder(update.path);
  File* file = find(update.path);
  if (file == nullptr && !wanted) return;
  if (file == nullptr) file = &added_.emplace_back();
  memory_ -= file->summary.bytes();
  *file = {.path = update.path, .version = ++version_, .gone = !wanted};
  has_gone_ = has_gone_ || !wanted;
  untried_ += wanted ? 1 : 0;
}

void SearchIndex::tidy() {
  if (std::exchange(has_gone_, false)) std::erase_if(files_, [](const File& file) { return file.gone; });
  std::vector<File> added = std::exchange(added_, {});
  if (files_.empty()) return files_.swap(added);
  const auto middle = files_.insert(files_.end(), std::move_iterator(added.begin()), std::move_iterator(added.end()));
  std::ranges::inplace_merge(files_, middle, {}, &File::path);
}

Result<> SearchIndex::catch_up(const Cancel& cancel) {
  const Turnstile::Pass pass = TRY(catching_up_.enter(cancel));
  const auto visit = [this](const Feed::Update& update) {
    const Lock lock(mutex_);
    apply(update);
  };
  TRY(workspace_.feed().read(bookmark_, visit, cancel));
  const Lock lock(mutex_);
  tidy();
  return {};
}

auto SearchIndex::ask(const std::string& start, std::span<const std::string> literals, const Covers& covers,
                      const Cancel& cancel) -> Result<std::optional<Answer>> {
  if (!ready_) return std::nullopt;
  TRY(catch_up(cancel));
  const Lock lock(mutex_);
  // A search that starts in an ignored folder lifts the rules.
  for (std::string_view up = start; !up.empty(); up = up.substr(0, up.contains('/') ? up.rfind('/') : 0)) {
    if (obstacles_.contains(up)) return std::nullopt;
  }
  const std::string inside = start.empty() ? "" : start + '/';
  Answer answer;
  for (auto next = obstacles_.lower_bound(inside); next != obstacles_.end() && next->first.starts_with(inside);
       ++next) {
    const auto& [path, item] = *next;
    const bool ignored = !item.is_searched();
    if ((ignored ? answer.ignored.empty() : item.unreadable) && covers(path, item.is_folder()))
      (ignored ? answer.ignored : answer.unreadable).push_back(path);
  }

  const std::vector<Grams> grams(literals.begin(), literals.end());
  const auto may_match = [&](const GramFilter& filter) {
    return grams.empty() || std::ranges::any_of(grams, std::bind_front(&GramFilter::may_hold, &filter));
  };
  const auto first = std::ranges::lower_bound(files_, inside, {}, &File::path);
  const auto end =
      std::partition_point(first, files_.end(), [&](const File& file) { return file.path.starts_with(inside); });
  for (auto file = first; file != end; ++file) {
    // Cache misses would else be most of this loop.
    if (end - file > 8) {
      for (const Grams& literal : grams) file[8].summary.filter.prefetch(literal);
    }
    if (!may_match(file->summary.filter)) continue;
    std::vector<ByteRange> parts;
    for (const Part& part : file->summary.parts) {
      if (may_match(part.filter)) parts.push_back(part.range);
    }
    if ((!parts.empty() || file->summary.parts.empty()) && covers(file->path, false))
      answer.files.push_back({file->path, std::move(parts)});
  }
  // A few changed files are quicker to read than to summarise.
  if (untried_ > limits_.least_files / 20) start_builder();
  return answer;
}

void SearchIndex::note_walk(std::size_t files) {
  const Lock lock(mutex_);
  if (files >= limits_.least_files && !ready_) start_builder();
}

void SearchIndex::start_builder() {
  if (busy_.exchange(true)) return;
  builder_ = std::jthread([this](const Cancel& cancel) {
    if (sleep_until(after(limits_.delay), cancel)) {
      workspace_.feed().expect_many_reads();
      if (catch_up(cancel)) summarise_all(cancel);
    }
    busy_ = false;
  });
}

void SearchIndex::summarise_all(const Cancel& cancel) {
  ready_ = true;
  BlockReader reader;
  std::string path;
  Lock lock(mutex_);
  untried_ = 0;
  while (!cancel.stop_requested() && memory_ < limits_.memory) {
    const auto next =
        std::ranges::find(std::ranges::upper_bound(files_, path, {}, &File::path), files_.end(), false, &File::tried);
    if (next == files_.end()) break;
    next->tried = true;
    path = next->path;
    const std::uint32_t version = next->version;
    lock.unlock();
    // A file that cannot be read has no summary, so searches will read it and say so.
    auto summary = workspace_.is_hidden(path) ? cancelled() : summarise(reader, path, cancel);
    lock.lock();
    // A change that the feed has not told yet drops the summary at the next search.
    File* file = find(path);
    if (!summary || file == nullptr || file->version != version) continue;
    memory_ += summary->bytes();
    file->summary = std::move(*summary);
  }
}

auto SearchIndex::summarise(BlockReader& reader, const std::string& path, const Cancel& cancel) const
    -> Result<Summary> {
  static const LiteralFinder twins(ascii_twins);
  const os::Fd file = TRY(workspace_.folder().open_to_read(path));
  const std::uint64_t size = TRY(os::size_of(file.get()));
  if (size > max_summarised_bytes) return Summary();
  if (const auto started = reader.start(file.get()); !started) {
    if (started.error().code == Code::not_text) return Summary{GramFilter::Builder(0).finish()};
    return std::unexpected(started.error());
  }
  const bool in_parts = size > BlockReader::Sizes().read && reader.place().has_value();
  Summary summary;
  GramFilter::Builder whole(in_parts ? 0 : size);
  while (const auto block = TRY(reader.next(cancel))) {
    const bool has_twins = twins.find(block->text) != std::string_view::npos;
    if (in_parts ? block->is_piece() : has_twins) return Summary();
    if (!in_parts) {
      whole.add(block->text);
      continue;
    }
    GramFilter::Builder part(block->text.size());
    part.add(block->text);
    summary.parts.push_back(
        {{*reader.place() - block->text.size(), block->text.size()}, has_twins ? GramFilter() : part.finish()});
  }
  if (!in_parts) summary.filter = whole.finish();
  return summary;
}

}  // namespace adze

#include "tools/search/matching_files.hpp"

#include "base/text.hpp"
#include "tools/search/scan.hpp"
#include "workspace/tags.hpp"

namespace adze {
namespace {

// Tells hard links to protected files, whose own names give nothing away. Thread-safe.
class ProtectedInodes {
 public:
  explicit ProtectedInodes(const Workspace& workspace) : workspace_(workspace) {}

  bool include(int fd, const Cancel& cancel) {
    if (!os::has_other_names(fd)) return false;
    std::call_once(gathered_, [&] {
      const auto visit = [this](const WalkEntry& entry) {
        if (entry.is_file() && workspace_.is_protected(entry.path))
          inodes_.insert(entry.stamp().value_or(os::EntryStamp()).inode);
        return true;
      };
      (void)walk(workspace_, {.on_ignored = visit, .parallel = false}, visit, cancel);  // fails only with the search
    });
    return inodes_.contains(os::stamp_entry(fd, "").value_or(os::EntryStamp()).inode);
  }

 private:
  const Workspace& workspace_;
  std::once_flag gathered_;
  std::set<std::uint64_t> inodes_;
};

// One thread's means and findings, apart from the others' in the processor's cache.
struct alignas(128) Searcher {
  BlockReader reader;
  std::optional<LineMatcher> matcher;
  std::vector<MatchingFile> files;

  Result<std::uint64_t> count(int fd, std::span<const ByteRange> parts, const LineMatcher& shared, std::uint64_t enough,
                              const Cancel& cancel) {
    if (!matcher) matcher = shared.clone();
    std::uint64_t sum = 0;
    for (std::size_t part = 0; part < std::max<std::size_t>(parts.size(), 1) && sum < enough; ++part) {
      TRY(parts.empty() ? reader.start(fd) : reader.start_part(fd, parts[part]));
      sum += TRY(count_matches(reader, *matcher, enough - sum, cancel));
    }
    return sum;
  }
};

// Gathers sources until starting ctags is worth it.
struct DefinitionSearcher : Searcher {
  static constexpr std::size_t batch_bytes = 1 << 20;

  std::vector<SourceText> sources;
  std::size_t bytes = 0;
  Result<> outcome;

  Result<> add(std::string_view path, int fd, const Cancel& cancel) {
    SourceText source{.path = std::string(path)};
    TRY(reader.start(fd));
    while (const auto block = TRY(reader.next(cancel))) {
      // A line that comes in pieces is data, and only its end is kept, for the numbers of the later ones.
      source.text += !block->is_piece() ? block->text : block->ends_line ? "\n" : "";
      if (source.text.size() > max_tagged_bytes) return fail(Code::too_large, "It is too large for ctags.");
    }
    bytes += source.text.size();
    sources.push_back(std::move(source));
    return {};
  }

  Result<> run_ctags(const Workspace& folder, const LineMatcher& names, const Cancel& cancel) {
    const auto batch = std::exchange(sources, {});
    bytes = 0;
    const auto declared = TRY(find_declarations(batch, cancel));
    for (std::size_t index = 0; index < batch.size(); ++index) {
      std::vector<std::uint64_t> lines;
      for (const Declaration& declaration : declared[index]) {
        if (declaration.line > 0 && names.matches(declaration.name)) lines.push_back(declaration.line);
      }
      lines.erase(std::ranges::unique(lines).begin(), lines.end());
      if (!lines.empty()) files.push_back({folder.at(batch[index].path), lines.size(), std::move(lines)});
    }
    return {};
  }
};

}  // namespace

Result<> files_with_lines(const SearchScope& scope, SearchIndexes& indexes, const LineMatcher& matcher,
                          std::uint64_t enough, MatchingFiles& found, const Cancel& cancel) {
  std::vector<Searcher> searchers(walk_threads());
  ProtectedInodes secrets(scope.workspace());
  const auto visit = [&](const SearchedFile& entry) -> Result<> {
    Searcher& searcher = searchers[entry.thread];
    const os::Fd file = TRY(entry.open());
    const std::uint64_t count = TRY(searcher.count(file.get(), entry.parts, matcher, enough, cancel));
    if (count > 0 && !secrets.include(file.get(), cancel))
      searcher.files.push_back({scope.workspace().at(std::string(entry.path)), count});
    return {};
  };
  TRY(scope.for_each_file(indexes, matcher.literals(), visit, found.left_out, cancel));
  for (Searcher& searcher : searchers) std::ranges::move(searcher.files, std::back_inserter(found.files));
  return {};
}

Result<> files_with_definitions(const SearchScope& scope, SearchIndexes& indexes, const LineMatcher& names,
                                MatchingFiles& found, const Cancel& cancel) {
  // ctags is slow, so it gets only the files that mention such a name.
  const LineMatcher mentions = TRY(names.loosened());
  std::vector<DefinitionSearcher> searchers(walk_threads());
  ProtectedInodes secrets(scope.workspace());
  const auto visit = [&](const SearchedFile& entry) -> Result<> {
    DefinitionSearcher& searcher = searchers[entry.thread];
    if (!searcher.outcome) return {};
    const os::Fd file = TRY(entry.open());
    if (TRY(searcher.count(file.get(), entry.parts, mentions, 1, cancel)) == 0 || secrets.include(file.get(), cancel))
      return {};
    TRY(searcher.add(entry.path, file.get(), cancel));
    if (searcher.bytes >= DefinitionSearcher::batch_bytes)
      searcher.outcome = searcher.run_ctags(scope.workspace(), names, cancel);
    return {};
  };
  TRY(scope.for_each_file(indexes, names.literals(), visit, found.left_out, cancel));
  for (DefinitionSearcher& searcher : searchers) {
    TRY(searcher.outcome);
    // The first runs even on nothing, so that a missing ctags is always told.
    if (!searcher.sources.empty() || &searcher == &searchers.front())
      TRY(searcher.run_ctags(scope.workspace(), names, cancel));
    std::ranges::move(searcher.files, std::back_inserter(found.files));
  }
  return {};
}

}  // namespace adze

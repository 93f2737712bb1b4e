// The `glob` tool.
#include "base/mutex.hpp"
#include "tools/search/block_reader.hpp"
#include "tools/search/scope.hpp"
#include "tools/search/search.hpp"

namespace adze {
namespace {

Result<ToolResult> run_glob(std::span<const SearchScope> scopes, SearchIndexes& indexes, std::string_view pattern,
                            std::uint64_t offset, const Cancel& cancel) {
  std::vector<BlockReader> readers(walk_threads(), BlockReader({.read = 2 * binary_test_bytes}));
  Mutex mutex;
  std::vector<std::string> paths;
  const auto visit = [&](const SearchScope& scope, const SearchedFile& entry) -> Result<> {
    // A file that cannot be read is there all the same.
    if (const auto file = entry.open()) TRY(readers[entry.thread].start(file->get()));
    const Lock lock(mutex);
    paths.push_back(scope.workspace().name_of(entry.path));
    return {};
  };
  LeftOut left_out;
  for (const SearchScope& scope : scopes)
    TRY(scope.for_each_file(indexes, {}, std::bind_front(visit, std::cref(scope)), left_out, cancel));
  std::ranges::sort(paths);
  ToolResult result = page_of_paths(paths, offset);
  if (paths.empty() && left_out.binary.count() > 0) result.text = "No text file matches.";
  if (paths.empty() && pattern.find_first_of("*?./") == std::string_view::npos) {
    result.text += " glob looks at whole file names. To find this word inside files, call grep.";
  }
  result.text += left_out.notes(paths.empty());
  return result;
}

Result<Prepared> prepare_glob(const FolderSet& folders, const std::shared_ptr<SearchIndexes>& indexes,
                              const Json& arguments) {
  const std::string& pattern = text_at(arguments, "pattern");
  if (pattern.empty()) return fail(Code::invalid_arguments, "`pattern` is empty. `*` lists every file.");
  const std::vector<SearchScope> scopes = TRY(SearchScope::of(folders, arguments, pattern));
  return scopes.front().prepared(
      pattern, [scopes, indexes, pattern, offset = integer_at(arguments, "offset")](CallContext& call) {
        return run_glob(scopes, *indexes, pattern, offset, call.cancel());
      });
}

}  // namespace

Tool glob_tool(const FolderSet& folders, std::shared_ptr<SearchIndexes> indexes) {
  return {
      .name = "glob",
      .summary = "find files by name",
      .description = "List files by glob. One with no / matches at any depth.",
      .params = {{.name = "pattern", .required = true},
                 {.name = "path"},
                 {.name = "includeIgnored", .type = Type::boolean},
                 {.name = "offset", .type = Type::integer, .min = 0}},
      .essentials = {"pattern"},
      .tier = Tier::read,
      .lane = Lane::reads,
      .deferred = false,
      .prepare = [&folders, indexes = std::move(indexes)](
                     const Json& arguments,
                     CallContext& /*context*/) { return prepare_glob(folders, indexes, arguments); },
  };
}

}  // namespace adze

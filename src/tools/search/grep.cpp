// The `grep` tool.
#include <cctype>

#include "base/text.hpp"
#include "tools/search/matching_files.hpp"
#include "tools/search/scan.hpp"
#include "tools/search/search.hpp"
#include "workspace/seen.hpp"

namespace adze {
namespace {

constexpr std::int64_t max_context_lines = 50;
constexpr std::size_t most_files_counted_as_read = 10;

struct GrepCall {
  enum class Gives : std::uint8_t { lines, paths, counts };

  std::vector<SearchScope> scopes;
  LineMatcher matcher;
  Gives gives = Gives::lines;
  bool definitions = false;
  std::size_t context = 0;
  std::uint64_t offset = 0;
  std::string hint;  // for when nothing is found
};

std::uint64_t total_lines(std::span<const MatchingFile> files) {
  std::uint64_t total = 0;
  for (const MatchingFile& file : files) total += file.count;
  return total;
}

ToolResult page_of_counts(std::span<const MatchingFile> files, std::uint64_t offset) {
  const ResultPage page(offset, files.size());
  const std::uint64_t total = total_lines(files);
  ToolResult result{.text = fmt::format("{} in {}\n", counted(total, "matching line"), counted(files.size(), "file")),
                    .data = {{"counts", Json::array()}, {"files", files.size()}}};
  for (const MatchingFile& file : files.subspan(page.first, page.end - page.first)) {
    result.text += fmt::format("{}:{}\n", file.path.shown(), file.count);
    result.data["counts"].push_back({{"path", path_as_data(file.path.name())}, {"count", file.count}});
  }
  page.describe(result, "file");
  result.data["total"] = total;
  return result;
}

// In grep's own form, which models know: `path:line:match`, `path-line-context`, and `--` at a gap.
void append_lines(ToolResult& result, const std::string& path, std::span<const ShownLine> lines, bool with_context) {
  const std::string shown_path = escaped_name(path);
  std::optional<std::uint64_t> expected;
  for (const auto& [number, text, matches] : lines) {
    if (with_context && number != expected && !result.text.empty()) result.text += "--\n";
    expected = number + 1;
    result.text += fmt::format("{0}{1}{2}{1}{3}\n", shown_path, matches ? ':' : '-', number, text);
    if (matches) result.data["matches"].push_back({{"path", path_as_data(path)}, {"line", number}, {"text", text}});
  }
}

Result<ToolResult> page_of_lines(const GrepCall& call, MatchingFiles& found, const CallContext& caller) {
  const Cancel& cancel = caller.cancel();
  // A passage with its context is as good as a read in part, and a model goes straight on to edit it.
  const bool counts_as_read = call.context > 0 && found.files.size() <= most_files_counted_as_read;
  const ResultPage page(call.offset, total_lines(found.files));
  const LineMatcher matcher = call.definitions ? TRY(LineMatcher::compile("", {})) : call.matcher;
  BlockReader reader;
  const auto lines_of = [&](const ResolvedPath& path, const LineWindow& window) -> Result<std::vector<ShownLine>> {
    const os::Fd file = TRY(path.folder->folder().open_to_read(path.beneath));
    TRY(reader.start(file.get()));
    return show_lines(reader, matcher, window, cancel);
  };
  ToolResult result{.data = {{"matches", Json::array()}}};
  std::uint64_t before = 0;
  for (const MatchingFile& file : found.files) {
    const std::uint64_t first = std::max(page.first, before);
    const std::uint64_t end = std::min(page.end, before + file.count);
    const std::uint64_t skip = first - std::exchange(before, before + file.count);
    if (first >= end) continue;
    const auto version = counts_as_read ? Seen::version_of(file.path) : cancelled();
    const std::string name = file.path.name();
    if (const auto lines = lines_of(file.path, {skip, end - first, call.context, file.lines})) {
      // A file that was read before keeps that state, so that what changed elsewhere in it still makes it stale.
      if (const Seen seen(caller.transcript()); version && !seen.has(name)) seen.mark(name, *version);
      append_lines(result, name, *lines, call.context > 0);
    } else {
      found.left_out.unreadable.add(name);
    }
  }
  if (cancel.stop_requested()) return cancelled();
  page.describe(result, "matching line");
  return result;
}

Result<ToolResult> run_grep(const GrepCall& call, SearchIndexes& indexes, const CallContext& caller) {
  const Cancel& cancel = caller.cancel();
  const std::uint64_t enough = call.gives == GrepCall::Gives::paths ? 1 : UINT64_MAX;
  MatchingFiles found;
  for (const SearchScope& scope : call.scopes) {
    const std::ptrdiff_t earlier = std::ssize(found.files);
    TRY(call.definitions ? files_with_definitions(scope, indexes, call.matcher, found, cancel)
                         : files_with_lines(scope, indexes, call.matcher, enough, found, cancel));

    std::ranges::sort(found.files.begin() + earlier, found.files.end(), {},
                      [](const MatchingFile& file) -> const std::string& { return file.path.beneath; });
  }

  ToolResult result;
  if (call.gives == GrepCall::Gives::lines) {
    result = TRY(page_of_lines(call, found, caller));
  } else if (call.gives == GrepCall::Gives::counts) {
    result = page_of_counts(found.files, call.offset);
  } else {
    std::vector<std::string> paths;
    paths.reserve(found.files.size());
    for (const MatchingFile& file : found.files) paths.push_back(file.path.name());
    result = page_of_paths(paths, call.offset);
  }
  // Most trees hold binary files, and nobody expects a search to look into them.
  if (!call.scopes.front().is_one_file()) found.left_out.binary = {};
  if (found.files.empty()) result.text += call.hint;
  result.text += found.left_out.notes(found.files.empty());
  return result;
}

// As in `total(3)`, whose brackets are likely meant as text.
bool looks_like_a_call(std::string_view pattern) {
  const std::size_t bracket = pattern.find('(');
  if (bracket == std::string_view::npos || bracket == 0 || pattern.contains('|')) return false;
  return std::isalnum(static_cast<unsigned char>(pattern[bracket - 1])) != 0;
}

Result<Prepared> prepare_grep(const FolderSet& folders, const std::shared_ptr<SearchIndexes>& indexes,
                              const Json& arguments) {
  const std::string& pattern = text_at(arguments, "pattern");
  const bool literal = flag_at(arguments, "literal");
  const std::vector<SearchScope> scopes = TRY(SearchScope::of(folders, arguments, text_at(arguments, "glob")));
  const bool ignore_case = flag_at(arguments, "ignoreCase");
  auto compiled = LineMatcher::compile(pattern, {.literal = literal, .ignore_case = ignore_case});
  // A bad pattern is most often code that was meant as text, so the error shows what that would find.
  const auto bad_pattern = compiled ? std::nullopt : std::optional(compiled.error());
  if (bad_pattern) compiled = LineMatcher::compile(pattern, {.literal = true, .ignore_case = ignore_case});
  LineMatcher matcher = TRY(std::move(compiled));
  GrepCall call{.scopes = scopes,
                .matcher = std::move(matcher),
                .definitions = flag_at(arguments, "definitions"),
                .context = static_cast<std::size_t>(std::min(integer_at(arguments, "context"), max_context_lines)),
                .offset = static_cast<std::uint64_t>(integer_at(arguments, "offset"))};
  if (flag_at(arguments, "pathsOnly")) call.gives = GrepCall::Gives::paths;
  if (flag_at(arguments, "countOnly")) call.gives = GrepCall::Gives::counts;
  if (call.definitions) {
    call.hint = " With `definitions` the pattern is held against declared names alone.";
  } else if (pattern.contains('\n') || (!literal && pattern.contains("\\n"))) {
    call.hint = " Lines are searched one by one, so a pattern cannot span them.";
  } else if (!literal && pattern.contains("\\|")) {
    call.hint = " `\\|` is a plain bar here; alternatives are written a|b.";
  } else if (!literal && looks_like_a_call(pattern)) {
    call.hint = " In a regex ( ) only group. Search for the name alone, or write \\( and \\).";
  }
  return scopes.front().prepared(pattern, [call, indexes, bad_pattern](CallContext& context) -> Result<ToolResult> {
    ToolResult result = TRY(run_grep(call, *indexes, context));
    if (!bad_pattern) return result;
    const bool found = integer_at(result.data, "total") > 0;
    return fail(bad_pattern->code, "{}{}", bad_pattern->message,
                found ? "\nAs plain text, it is here:\n" + result.text : "");
  });
}

}  // namespace

Tool grep_tool(const FolderSet& folders, std::shared_ptr<SearchIndexes> indexes) {
  return {
      .name = "grep",
      .summary = "search the text of files",
      .description = "Search the lines of files with an RE2 regex.",
      .params = {{.name = "pattern", .required = true},
                 {.name = "path"},
                 {.name = "glob", .about = "Only these files, as *.{c,h}"},
                 {.name = "literal", .type = Type::boolean},
                 {.name = "ignoreCase", .type = Type::boolean},
                 {.name = "context", .type = Type::integer, .about = "Lines", .min = 0},
                 {.name = "definitions", .type = Type::boolean, .about = "Only declarations"},
                 {.name = "pathsOnly", .type = Type::boolean},
                 {.name = "countOnly", .type = Type::boolean},
                 {.name = "includeIgnored", .type = Type::boolean},
                 {.name = "offset", .type = Type::integer, .min = 0}},
      .essentials = {"pattern"},
      .tier = Tier::read,
      .lane = Lane::reads,
      .deferred = false,
      .aliases = {"local.search"},
      .prepare = [&folders, indexes = std::move(indexes)](
                     const Json& arguments,
                     CallContext& /*context*/) { return prepare_grep(folders, indexes, arguments); },
  };
}

}  // namespace adze

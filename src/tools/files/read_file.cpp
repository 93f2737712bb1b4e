// The `read_file` tool.
#include "base/text.hpp"
#include "os/run.hpp"
#include "tools/files/files.hpp"
#include "tools/files/notebook.hpp"
#include "tools/files/pages.hpp"
#include "tools/files/pdf_pages.hpp"
#include "workspace/diff.hpp"
#include "workspace/image.hpp"
#include "workspace/line_views.hpp"
#include "workspace/names.hpp"
#include "workspace/pdf.hpp"
#include "workspace/seen.hpp"
#include "workspace/tags.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

// One call. Errors of the parts follow the file's name.
class Reading {
 public:
  Reading(const ResolvedPath& path, const OpenFile& file, const CallContext& call)
      : place_(path), path_(path.name()), file_(file), cancel_(call.cancel()), seen_(call.transcript()) {}

  Result<ToolResult> show(const Json& arguments) const {
    const auto number = [&](std::string_view key, std::int64_t fallback) {
      return static_cast<std::uint64_t>(integer_at(arguments, key, fallback));
    };
    PageRange range{.first_line = std::max<std::uint64_t>(number("offset", 1), 1),
                    .first_byte = number("byteOffset", 0),
                    .most_lines = std::min(number("limit", max_page_lines), max_page_lines)};
    const std::string& mode = text_at(arguments, "mode");
    const std::string& query = text_at(arguments, "query");

    std::string start(1024, '\0');
    start.resize(TRY(os::read_at(file_.fd.get(), start, 0)));
    if (!image_type(start).empty()) return image();
    // Readers allow other bytes before the header.
    if (start.starts_with("%PDF-") || (start.contains("%PDF-") && ascii_lower(path_).ends_with(".pdf"))) {
      ToolResult pages =
          TRY(show_pdf(TRY(whole_file(max_pdf_bytes, "a PDF")).bytes, text_at(arguments, "pages"), cancel_));
      if (!query.empty() || number("offset", 0) > 1)
        pages.text += "\n[A PDF is read by `pages`; `query` and `offset` do nothing.]";
      return pages;
    }
    if (mode == "diff") return changes();
    const bool wants_lines = number("offset", 0) != 0 || arguments.contains("limit") || range.first_byte > 0 ||
                             !query.empty() || mode == "outline";
    if (const std::string& cell = text_at(arguments, "cell");
        is_notebook_name(path_) && (!wants_lines || !cell.empty())) {
      // One that is damaged is shown as lines, so that it can be mended.
      const std::string text = whole_text(max_edited_bytes, "a notebook").value_or("");
      if (const auto notebook = Notebook::of(text); notebook || !cell.empty()) return TRY(notebook).show(cell);
    }
    if (integer_at(arguments, "offset") < 0)
      range.first_line = TRY(line_from_end(file_, 0 - number("offset", 0), cancel_));
    if (mode == "outline") return outline(range, query);
    return query.empty() ? page_of_lines(file_, range, cancel_) : page_of_matches(file_, range, query, cancel_);
  }

 private:
  Result<Snapshot> whole_file(std::size_t most, std::string_view purpose) const {
    if (file_.stamp.size <= most) return take_snapshot(file_);
    return fail(Code::too_large, "It has {}; the limit for {} is {}.", byte_size(file_.stamp.size), purpose,
                byte_size(most));
  }

  Result<std::string> whole_text(std::size_t most, std::string_view purpose) const {
    TextFile text = decode_text(TRY(whole_file(most, purpose)).bytes);
    if (text.is_binary()) return fail(Code::not_text, "It is a binary file.");
    return std::move(text.text);
  }

  Result<ToolResult> image() const {
    Image image = TRY(image_from(TRY(whole_file(max_image_bytes, "an image")).bytes, cancel_));
    return ToolResult{.text = fmt::format("The image {} ({}).", escaped_name(path_), byte_size(file_.stamp.size)),
                      .data = {{"mimeType", image.mime_type}},
                      .images = {std::move(image)}};
  }

  Result<ToolResult> outline(const PageRange& range, std::string_view query) const {
    const SourceText source{path_, TRY(whole_text(max_tagged_bytes, "an outline"))};
    const auto declarations = TRY(find_declarations({&source, 1}, cancel_));
    const auto last_line = static_cast<std::int64_t>(count_lines(source.text));
    NumberedLines page(range.most_lines);
    std::vector<std::int64_t> open_until;  // the last lines of the declarations around this one
    for (const Declaration& found : declarations.front()) {
      while (!open_until.empty() && open_until.back() < found.line) open_until.pop_back();
      const std::int64_t end_line = std::min(found.end_line, last_line);
      const bool spans = end_line > found.line;
      const std::string line =
          fmt::format("{:{}}{} {}{}", "", 2 * std::min<std::size_t>(open_until.size(), 20), found.kind,
                      excerpt(found.name + found.signature, 300), spans ? fmt::format(", to line {}", end_line) : "");
      if (spans) open_until.push_back(end_line);
      if (std::cmp_less(found.line, range.first_line) || !found.name.contains(query) || page.add(found.line, line))
        continue;
      // Minified code has more on one line than a page holds.
      const auto next = std::max<std::uint64_t>(found.line, range.first_line + 1);
      return std::move(page).finish(fmt::format("Go on with offset {}.", next), {{"nextOffset", next}});
    }
    const char* note = page.size() > 0 ? "" : "No declarations or headings were found. Read the file without `mode`.";
    return std::move(page).finish(note, Json::object());
  }

  // Nothing when it fails. It may not fetch.
  std::optional<std::string> git_output(std::vector<std::string> words) const {
    const os::Command git{.arguments = std::move(words),
                          .folder = place_.folder->root(),
                          .environment = {{"GIT_ALLOW_PROTOCOL", ""}, {"GIT_LITERAL_PATHSPECS", "1"}}};
    auto run = os::run(git, {.timeout = Millis(30'000), .keep_bytes = max_edited_bytes / 2}, cancel_);
    if (!run || run->exit_code != 0 || run->dropped_bytes > 0) return std::nullopt;
    return std::move(run->out);
  }

  // `cat-file` runs none of the filters that a repository may name.
  Result<std::string> committed_text() const {
    if (const auto blob = git_output({"git", "cat-file", "blob", "HEAD:./" + place_.beneath}))
      return decode_text(*blob).text;
    const bool is_new = git_output({"git", "ls-tree", "HEAD", "--", place_.beneath}) == "";
    if (is_new) return "";
    if (cancel_.stop_requested()) return cancelled();
    return fail(Code::not_found,
                "There is nothing to compare it with: no earlier read was kept, and git cannot show it at HEAD. Read "
                "it without `mode`.");
  }

  Result<ToolResult> changes() const {
    std::string now = TRY(whole_text(max_edited_bytes, "a diff"));
    const auto remembered = seen_.content(path_);
    const bool same = !remembered && seen_.has(path_) && seen_.is_current(path_, TRY(take_snapshot(file_)));
    if (same) return ToolResult{.text = "No change since you last saw it.", .data = {{"changed", false}}};
    const std::string before = remembered ? decode_text(*remembered).text : TRY(committed_text());
    const std::string_view since = remembered ? "you last saw it" : "git's HEAD";
    // git may store other line endings than it checks out.
    std::string diff = unified_diff(with_endings(before, "\n"), with_endings(now, "\n"), path_, max_page_lines);
    if (diff.size() > max_page_bytes)
      diff.replace(line_begin(diff, max_page_bytes), diff.size(), "[The diff goes on.]\n");
    return ToolResult{.text = diff.empty() ? fmt::format("No change since {}{}.", since,
                                                         before == now ? "" : ", but for line endings")
                                           : fmt::format("Changes since {}:\n{}", since, diff),
                      .data = {{"changed", !diff.empty()}}};
  }

  const ResolvedPath& place_;
  const std::string path_;
  const OpenFile& file_;
  const Cancel& cancel_;
  Seen seen_;
};

Result<ToolResult> run_read(const ResolvedPath& path, const Json& arguments, const CallContext& call) {
  const OpenFile file = TRY(open_file(path));
  // Taken first, so that a change during the read makes the file stale.
  const Seen::Version version = TRY(Seen::version_of(file));
  auto result = Reading(path, file, call).show(arguments);
  if (!result) return fail(result.error().code, "{}: {}", path.shown(), result.error().message);
  Seen(call.transcript()).mark(path.name(), version);
  return result;
}

Result<Prepared> prepare_read(const FolderSet& folders, const Json& arguments) {
  const std::string& query = text_at(arguments, "query");
  if (query.contains('\n') || query.size() > max_query_bytes) {
    return fail(Code::invalid_arguments, "`query` must be part of one line, and at most {} bytes.", max_query_bytes);
  }
  const ResolvedPath path = TRY(folders.resolve(text_at(arguments, "path"), Access::read));
  Prepared prepared{.effects = {.tier = Tier::read, .danger = Danger::observing, .plan_safe = true, .retry_safe = true},
                    .subject = path.shown(),
                    .run = [path, arguments](CallContext& call) { return run_read(path, arguments, call); }};
  note_use(prepared.effects, path, Access::read);
  return prepared;
}

}  // namespace

Tool read_file_tool(const FolderSet& folders) {
  return {
      .name = "read_file",
      .summary = "read a file or an image",
      .description = "Read text, as lines like 12→text, or an image.",
      .params = {{.name = "path", .required = true},
                 {.name = "offset", .type = Type::integer, .about = "First line; -N: the last N"},
                 {.name = "limit", .type = Type::integer, .min = 1},
                 {.name = "byteOffset", .type = Type::integer, .min = 0},
                 {.name = "query", .about = "Only lines with this text"},
                 {.name = "cell", .or_number = true, .unlisted = true},
                 {.name = "pages", .or_number = true, .unlisted = true},
                 {.name = "mode", .about = "diff: since your last read", .choices = {"text", "outline", "diff"}}},
      .essentials = {"path"},
      .tier = Tier::read,
      .lane = Lane::reads,
      .deferred = false,
      .pages_itself = true,
      .aliases = {"local.read"},
      .prepare = [&folders](const Json& arguments,
                            CallContext& /*context*/) { return prepare_read(folders, arguments); },
  };
}

}  // namespace adze

// The `web_fetch` tool.
#include "base/quoted.hpp"
#include "core/context.hpp"
#include "os/run.hpp"
#include "tools/web/charset.hpp"
#include "tools/web/download.hpp"
#include "tools/web/readable.hpp"
#include "tools/web/web.hpp"
#include "workspace/pdf.hpp"

namespace adze::web {
namespace {

constexpr std::int64_t most_bytes = std::int64_t{512} << 10;
constexpr std::int64_t most_tokens = 10'000;
constexpr std::size_t max_html_bytes = std::size_t{2} << 20;  // that offsets reach
constexpr std::int64_t furthest_offset = std::int64_t{16} << 20;

struct Fetch {
  os::Url url;
  std::size_t max_bytes = 0;
  std::size_t max_tokens = 0;
  std::size_t offset = 0;  // in bytes of the text
  bool raw = false;
};

struct PageText {
  std::string title;
  std::string text;
  bool goes_on = false;  // past `text`, and an offset reaches there
  std::string remark;    // for when the end of `text` is reached
};

bool is_html(const Download& page) {
  const std::string type = ascii_lower(page.header("content-type"));
  if (!type.empty()) return type.starts_with("text/html") || type.starts_with("application/xhtml");
  const std::string start = ascii_lower(trim(without_mark(page.body)).substr(0, 16));
  return std::ranges::any_of(std::array{"<!doctype html", "<html", "<head", "<body", "<!--"},
                             [&](const char* mark) { return start.starts_with(mark); });
}

Result<PageText> text_of_pdf(const Download& page, const Cancel& cancel) {
  if (page.cut) return fail(Code::too_large, "The PDF is larger than the limit of {}.", byte_size(max_pdf_bytes));
  std::string text(trim(replace_all(TRY(pdf_text(page.body, 1, 0, cancel)), "\f", "\n")));
  const bool empty = text.empty();
  return PageText{.text = std::move(text), .remark = empty ? "The PDF holds no text; it may be a scan." : ""};
}

// Where `whole` goes on after `start`, the text of its first part. They need not agree to the byte, since what is
// chrome depends on the rest of the page. In doubt something is repeated.
std::size_t place_after(std::string_view start, std::string_view whole) {
  constexpr std::size_t landmark_bytes = 80;
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(start, whole).in1 - start.begin());
  const std::size_t last_line = start.rfind('\n') + 1;
  const std::string_view landmark = tail_of(start.substr(0, last_line), landmark_bytes);
  const std::size_t from = shared - std::min(shared, landmark.size());
  const std::size_t found = shared < last_line ? whole.find(landmark, from) : std::string_view::npos;
  return found == std::string_view::npos ? head_of(whole, shared).size() : found + landmark.size();
}

// The text of the first `max_bytes` is the same at each offset, so that pages fit together. The rest follows it.
Result<PageText> html_text(const Download& page, const Fetch& fetch, const Cancel& cancel) {
  const auto read = [&](std::size_t bytes) {
    const std::string html = decoded_body(std::string_view(page.body).substr(0, bytes), page.header("content-type"));
    return readable_page(html, page.url, cancel);
  };
  Readable start = TRY(read(fetch.max_bytes));
  PageText result{std::move(start.title), start.markdown};
  if (!page.cut && page.body.size() <= fetch.max_bytes) {
    if (result.text.empty()) result.remark = "The page has no text to read; it may need scripts. `raw` gives its HTML.";
    return result;
  }
  result.text += '\n';
  result.goes_on = fetch.offset < result.text.size();
  if (result.goes_on) return result;
  const std::string whole = TRY(read(max_html_bytes)).markdown;
  result.text += whole.substr(place_after(start.markdown, whole));
  if (page.cut || page.body.size() > max_html_bytes) {
    result.remark = fmt::format("The page was cut after {} of HTML. `raw` with offset {} goes on from there.",
                                byte_size(max_html_bytes), max_html_bytes);
  }
  return result;
}

Result<PageText> text_of_page(const Download& page, const Fetch& fetch, const Cancel& cancel) {
  if (page.is_pdf() && !fetch.raw) return text_of_pdf(page, cancel);
  if (is_html(page) && !fetch.raw) return html_text(page, fetch, cancel);
  std::string text = decoded_body(page.body, page.header("content-type"));
  if (looks_binary(text)) {
    const std::string type = excerpt(page.header("content-type"), 60);
    return fail(Code::not_text, "That is not text, but {}. A command can download it.{}",
                type.empty() ? "binary" : type, page.is_pdf() ? " Without `raw`, a PDF gives its text." : "");
  }
  // The cut may have split a character, which the next page then has whole.
  for (int i = 0; i < 3 && page.cut && text.ends_with("\uFFFD"); ++i) text.resize(text.size() - 3);
  return PageText{.text = std::move(text), .goes_on = page.cut};
}

// A token is about four ASCII characters, or one of any other kind. A cut moves to a line's end that is near.
std::string_view within_limits(std::string_view text, const Fetch& fetch) {
  std::size_t end = 0;
  for (std::size_t quarters = 0; end < text.size() && quarters < 4 * fetch.max_tokens; ++end) {
    const auto byte = static_cast<unsigned char>(text[end]);
    quarters += byte < 0x80 ? 1 : byte >= 0xC0 ? 4 : 0;
  }
  std::string_view part = head_of(text, std::min(end, fetch.max_bytes));
  if (part.empty()) part = text.substr(0, after_characters(text, 1));
  if (part.size() == text.size()) return part;
  const std::size_t line_end = part.rfind('\n');
  return line_end != std::string_view::npos && line_end > part.size() * 4 / 5 ? part.substr(0, line_end + 1) : part;
}

std::unexpected<Error> status_error(const Download& page, const Fetch& fetch, const Cancel& cancel) {
  const std::string said = excerpt(text_of_page(page, fetch, cancel).value_or(PageText()).text, 500);
  return std::unexpected(Error{Code::failed,
                               fmt::format("The server answered with HTTP {}.{}", page.status,
                                           said.empty() ? "" : " " + quoted_data(page.url, said)),
                               page.status >= 500 || page.status == 408 || page.status == 429});
}

Result<ToolResult> fetch_page(const Fetch& fetch, const UrlPolicy& policy, const Cancel& cancel) {
  // An offset counts text, of which a page's markup or its charset may take several bytes for one. And a first page
  // needs a whole character, or paging would never advance.
  const std::size_t least = fetch.offset == 0 ? 16 : std::max(max_html_bytes, 2 * fetch.offset);
  const std::size_t wanted = std::max(least, fetch.offset + fetch.max_bytes);
  const Download page = TRY(download(fetch.url, policy, {wanted, fetch.raw ? wanted : max_pdf_bytes}, cancel));
  if (!page.ok()) return status_error(page, fetch, cancel);
  const PageText whole = TRY(text_of_page(page, fetch, cancel));
  if (fetch.offset > whole.text.size()) {
    return fail(Code::invalid_arguments, "`offset` is past the end of the text, which is at {}.", whole.text.size());
  }
  const std::size_t start = head_of(whole.text, fetch.offset).size();
  const std::string_view part = within_limits(std::string_view(whole.text).substr(start), fetch);
  const std::size_t end = start + part.size();

  // The title is the page's own words, so it stands inside the quotation.
  const bool show_title = start == 0 && !whole.title.empty();
  ToolResult result{
      .text = quoted_data(page.url, (show_title ? "Title: " + whole.title + "\n\n" : "") + std::string(part)),
      .data = {{"url", to_utf8(page.url)}, {"status", page.status}, {"title", whole.title}}};
  result.data["contentType"] = excerpt(page.header("content-type"), 200);
  if (end < whole.text.size() || (whole.goes_on && end > start)) {
    result.text += fmt::format("\n[There is more. Go on with offset {}.]", end);
    result.data["nextOffset"] = end;
  } else if (!whole.remark.empty()) {
    result.text += fmt::format("\n[{}]", whole.remark);
  }
  return result;
}

Result<Prepared> prepare_fetch(const Json& arguments, const UrlPolicy& policy, Millis timeout) {
  if (integer_at(arguments, "offset") > furthest_offset) {
    return fail(Code::too_large, "Only the first {} can be paged through. A command can download the whole.",
                byte_size(furthest_offset));
  }
  const auto at_most = [&](std::string_view name, std::int64_t most) {
    return static_cast<std::size_t>(std::min(integer_at(arguments, name, most), most));
  };
  const auto url = fetchable_url(text_at(arguments, "url"));
  const Fetch fetch{.url = url.value_or(os::Url()),
                    .max_bytes = at_most("maxBytes", most_bytes),
                    .max_tokens = at_most("maxTokens", most_tokens),
                    .offset = static_cast<std::size_t>(integer_at(arguments, "offset")),
                    .raw = flag_at(arguments, "raw")};
  const auto run = [fetch, policy, timeout](CallContext& call) -> Result<ToolResult> {
    const CancelScope scope(call.cancel(), after(timeout));
    auto result = fetch_page(fetch, policy, scope.token());
    if (result || result.error().code != Code::cancelled || call.cancel().stop_requested()) return result;
    return fail(Code::timeout, "The page did not arrive within {:g} s.", static_cast<double>(timeout.count()) / 1000);
  };
  return Prepared{.effects = {.tier = Tier::read,
                              .plan_safe = true,
                              .retry_safe = true,
                              .unverified = true,
                              .host = fetch.url.host},
                  .subject = excerpt(fetch.url.text, 200),
                  .doomed = url ? std::nullopt : std::optional(url.error()),
                  .run = run};
}

}  // namespace

Tool fetch_tool(UrlPolicy policy, Millis timeout) {
  return {.name = "web_fetch",
          .summary = "read a URL",
          .description = "Read a public web page as Markdown, or a PDF or other text. It runs no scripts.",
          .params = {{.name = "url", .required = true},
                     {.name = "maxBytes", .type = Type::integer, .about = "To read; at most 524288", .min = 1},
                     {.name = "maxTokens", .type = Type::integer, .about = "To return; at most 10000", .min = 1},
                     {.name = "raw", .type = Type::boolean, .about = "The body as it came"},
                     {.name = "offset", .type = Type::integer, .about = "Where a page was cut", .min = 0}},
          .tier = Tier::read,
          .lane = Lane::free,
          .pages_itself = true,
          .aliases = {"web.fetch"},
          .prepare = [policy = std::move(policy), timeout](const Json& arguments, CallContext&) {
            return prepare_fetch(arguments, policy, timeout);
          }};
}

}  // namespace adze::web

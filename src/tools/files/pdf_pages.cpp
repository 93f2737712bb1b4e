#include "tools/files/pdf_pages.hpp"

#include "base/text.hpp"
#include "tools/files/pages.hpp"
#include "workspace/pdf.hpp"

namespace adze {

Result<ToolResult> show_pdf(std::string_view pdf, std::string_view pages, const Cancel& cancel) {
  constexpr std::int64_t most_pages = 20;
  const auto ends = split(trim(pages).empty() ? "1-" : pages, '-');
  const std::int64_t first = parse_integer(trim(ends.front())).value_or(0);
  const std::int64_t last = trim(ends.back()).empty() ? std::min<std::int64_t>(first, INT32_MAX) + most_pages - 1
                                                      : parse_integer(trim(ends.back())).value_or(0);
  if (ends.size() > 2 || first < 1 || last < first || last > 1'000'000)
    return fail(Code::invalid_arguments, R"(`pages` is one page or a range, as in "3" or "1-5".)");
  if (last - first >= most_pages) return fail(Code::invalid_arguments, "One call gives at most {} pages.", most_pages);

  // One more, to tell whether it goes on.
  const std::string text = TRY(pdf_text(pdf, first, last + 1, cancel));
  std::vector<std::string_view> found = split(text, '\f');
  found.pop_back();
  ToolResult result;
  std::int64_t number = first;
  for (const std::string_view page : found) {
    if (number > last || (number > first && result.text.size() + page.size() > max_page_bytes)) {
      result.text += fmt::format(R"([It goes on. Pass pages: "{}-{}".])", number, number + most_pages - 1);
      result.data["nextPage"] = number;
      break;
    }
    const std::string_view shown =
        trim(page).empty() ? "[It holds no text; it may be a scan.]" : head_of(trim(page), max_page_bytes);
    result.text +=
        fmt::format("[Page {}]\n{}{}\n", number++, shown,
                    trim(page).size() > max_page_bytes ? "\n[The rest of this page is too long to show.]" : "");
  }
  return result;
}

}  // namespace adze

#include "hosts/batch/report.hpp"

#include "base/embedded.hpp"
#include "base/markdown.hpp"
#include "base/redact.hpp"
#include "base/text.hpp"
#include "core/entry.hpp"
#include "hosts/batch/scratch.hpp"
#include "os/disk.hpp"

namespace adze::batch {
namespace {

constexpr std::size_t shown_of_each = std::size_t{64} << 10;
constexpr std::size_t shown_of_all = std::size_t{32} << 20;
constexpr std::size_t most_bars = 500;

std::string short_count(double count) {
  return count >= 1e6   ? fmt::format("{:.1f}M", count / 1e6)
         : count >= 1e4 ? fmt::format("{:.0f}k", count / 1e3)
                        : fmt::format("{:.0f}", count);
}

std::string dollars(double cost) { return fmt::format("${:.{}f}", cost, cost < 1 ? 3 : 2); }
double tokens_of(const Usage& usage) { return static_cast<double>(usage.input_tokens + usage.output_tokens); }

std::string figures(const Totals& totals) {
  std::string html;
  const auto add = [&](std::string_view label, std::string_view value) {
    html += fmt::format("<div><b>{}</b>{}</div>", value, label);
  };
  const Usage& usage = totals.usage;
  const auto passes = static_cast<double>(totals.counts.front());
  add("cost", usage.cost_usd ? dollars(*usage.cost_usd) : "not known");
  add("cost for each pass", usage.cost_usd && passes > 0 ? dollars(*usage.cost_usd / passes) : "–");
  add("tokens", short_count(tokens_of(usage)));
  add("tokens for each pass", passes > 0 ? short_count(tokens_of(usage) / passes) : "–");
  add("of the input cached",
      fmt::format("{}%", 100 * usage.cached_tokens / std::max<std::int64_t>(usage.input_tokens, 1)));
  add("of work in all",
      totals.seconds < 120 ? fmt::format("{:.0f} s", totals.seconds) : fmt::format("{:.0f} min", totals.seconds / 60));
  return html;
}

std::string shares(const Totals& totals) {
  std::string html;
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    if (totals.counts[i] > 0)
      html += fmt::format(R"(<i class="{0}" style="flex:{1}" title="{1} {0}"></i>)", statuses[i], totals.counts[i]);
  }
  return html;
}

struct Bar {
  double tokens = 0;
  const Item* item = nullptr;
  std::string status;
};

std::string chart(std::vector<Bar> bars) {
  std::ranges::stable_sort(bars, std::greater(), &Bar::tokens);
  std::string html;
  for (const auto& [tokens, item, status] : std::span(bars).first(std::min(bars.size(), most_bars))) {
    html += fmt::format(R"(<a class="{0}" href="#{1}" style="height:{2:.1f}%" title="{1}: {3} tokens, {0}"></a>)",
                        status, item->id, 100 * tokens / std::max(bars.front().tokens, 1.0), short_count(tokens));
  }
  return html;
}

std::string diff_html(std::string_view patch) {
  std::string html;
  bool in_binary = false;
  for (const std::string_view line : split_lines(patch)) {
    const bool starts_file = line.starts_with("diff --git ");
    if (in_binary && !starts_file) continue;
    in_binary = line == "GIT binary patch";
    const char* tag = starts_file ? "b" : line.starts_with('+') ? "ins" : line.starts_with('-') ? "del" : nullptr;
    const std::string text = html_escaped(printable(to_utf8(std::string(line))));
    html += tag == nullptr ? text + '\n' : fmt::format("<{0}>{1}</{0}>\n", tag, text);
  }
  return html;
}

// An id needs no escaping, and a status is one of ours.
std::string item_html(const Item& item, const Json& result, const Results& results, std::size_t room) {
  const Usage usage = usage_from(result);
  const auto block = [&](std::string_view text) {
    return text.empty() ? "" : fmt::format("<pre>{}</pre>", html_escaped(printable(head_of(text, room))));
  };
  const std::string& status = text_at(result, "status");
  const std::string& reason = text_at(result, "reason");
  std::string html =
      fmt::format(R"(<details id="{0}"><summary><i class="{1}">{1}</i><b>{0}</b><span>{2}</span>)", item.id, status,
                  html_escaped(excerpt(reason.empty() ? text_at(result, "text") : reason, 160)));
  if (status == "pending") return html + "</summary></details>\n";
  html += fmt::format(
      "<small>{0} · {1:.0f} s</small></summary><p>{2} at {3} · {4} · {5} · <a href=\"./{6}/change.patch\">patch</a> · "
      "<a href=\"./{6}/events.jsonl\">events</a></p>{7}{8}",
      usage.cost_usd ? dollars(*usage.cost_usd) : short_count(tokens_of(usage)) + " tokens",
      number_at(result, "seconds").value_or(0), html_escaped(redact(text_at(item.keys, "repo"))),
      html_escaped(at(result, "commit").is_string() ? head_of(text_at(result, "commit"), 10) : "no commit"),
      counted(integer_at(result, "attempts"), "attempt"), counted(integer_at(result, "steps"), "step"), item.id,
      block(text_at(result, "text")), block(reason == text_at(result, "text") ? "" : reason));
  std::string patch(std::min<std::uint64_t>(os::file_size(results.patch_of(item)), room + 1), '\0');
  if (const auto file = os::open_to_read(results.patch_of(item)))
    patch.resize(os::read_at(file->get(), patch, 0).value_or(0));
  if (!patch.empty())
    html += fmt::format("<pre>{}{}</pre>", diff_html(head_of(patch, room)),
                        patch.size() > room ? "… The patch has the rest." : "");
  return html + "</details>\n";
}

}  // namespace

Result<Path> write_report(const std::string& title, std::span<const Item> items, const Results& results) {
  Totals totals;
  std::vector<Bar> bars;
  for (const Item& item : items) {
    const Json result = results.of(item);
    totals.add(result);
    bars.push_back({tokens_of(usage_from(result)), &item, text_at(result, "status")});
  }
  const Scratch scratch = TRY(Scratch::in(results.folder() / ".partial"));
  const os::Fd page = TRY(os::open_to_append(scratch.path() / "page"));
  TRY(os::write_all(page.get(), prompt_text("hosts/batch/report.html", {{"title", html_escaped(title)},
                                                                        {"counts", totals.text()},
                                                                        {"shares", shares(totals)},
                                                                        {"figures", figures(totals)},
                                                                        {"chart", chart(bars)}})));
  // What needs a look comes first. Each item is read again, so that memory does not grow with the diffs.
  const std::size_t room = std::min(shown_of_each, shown_of_all / items.size());
  for (const std::string_view status : {"error", "failed", "passed", "unchanged", "pending"}) {
    for (const Bar& bar : bars) {
      if (bar.status == status)
        TRY(os::write_all(page.get(), item_html(*bar.item, results.of(*bar.item), results, room)));
    }
  }
  TRY(os::move_file(scratch.path() / "page", results.folder() / "report.html"));
  return results.folder() / "report.html";
}

}  // namespace adze::batch

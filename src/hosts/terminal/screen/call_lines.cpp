#include "hosts/terminal/screen/call_lines.hpp"

#include "base/text.hpp"
#include "hosts/terminal/text/diff_lines.hpp"
#include "hosts/terminal/text/markdown.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

constexpr int brief_output_lines = 4;
constexpr std::size_t brief_diff_lines = 40;

Lines brief_output(const ToolResult& result, std::string_view unfold_key, int width) {
  const std::string output = text_at(result.data, "stdout") + text_at(result.data, "stderr");
  const auto all = static_cast<std::size_t>(std::ranges::count(trim(output), '\n')) + 1;
  // A row that stands for one line may as well be that line.
  Lines lines = output_tail(output, brief_output_lines + (all == brief_output_lines + 1 ? 1 : 0), width);
  if (!lines.empty() && all > lines.size()) lines.insert(lines.begin(), more_lines(all - lines.size(), unfold_key));
  return lines;
}

// Joined by spaces, the lines of a script would read as one command.
std::string subject_of(const event::CallFinished& call) {
  const Json arguments = is_command(*call.result) ? parse_json(call.call.arguments).value_or(Json()) : Json();
  const std::string command(head_of(trim(text_at(arguments, "command")), 400));
  return command.contains('\n') ? replace_all(command, "\n", " ↵ ") : call.subject;
}

}  // namespace

Line more_lines(std::size_t count, std::string_view unfold_key) {
  const std::string hint = unfold_key.empty() ? "" : fmt::format(" ({})", unfold_key);
  return Line(fmt::format("  … {}{}", counted(count, "more line"), hint), style::faint);
}

bool is_command(const ToolResult& result) { return at(result.data, "stdout").is_string(); }

Lines plan_lines(std::string_view diff, int width) {
  const auto lines = split_lines(diff);
  if (lines.size() < 4 || !lines[1].contains("docs/plan/") || !lines[1].ends_with(".md") ||
      !lines[2].starts_with("@@ -0,0"))
    return {};
  std::string text;
  for (const std::string_view line : std::span(lines).subspan(3)) {
    if (!line.starts_with('+') && !line.starts_with('\\')) return {};
    if (line.starts_with('+')) text.append(line.substr(1)) += '\n';
  }
  return markdown_lines(text, width);
}

bool is_folded(const event::CallFinished& call, Diffs diffs) {
  const ToolResult& result = *call.result;
  const auto lines =
      static_cast<std::size_t>(std::ranges::count(trim(result.diff.empty() ? result.text : result.diff), '\n'));
  if (!result.diff.empty()) return diffs == Diffs::shown && lines > brief_diff_lines;
  if (is_command(result)) return lines >= brief_output_lines || result.text.size() > 60;
  return result.error ? result.text.size() > 240 : call.call.name != "todo" && call.call.name != "ask";
}

std::string duration_text(Millis time) {
  const auto seconds = time.count() / 1000;
  if (seconds < 10) return fmt::format("{:.1f}s", static_cast<double>(time.count()) / 1000);
  return seconds < 60 ? fmt::format("{}s", seconds) : fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
}

std::string token_text(std::int64_t tokens) {
  if (tokens < 1000) return std::to_string(tokens);
  const auto count = static_cast<double>(tokens);
  return tokens < 999'950 ? fmt::format("{:.1f}k", count / 1e3) : fmt::format("{:.1f}M", count / 1e6);
}

Line call_row(const Line& mark, std::string_view tool, std::string_view subject, const Line& remark, int width) {
  Line row = mark;
  row.add(" ").add(excerpt(tool, 100), style::strong);
  if (!subject.empty()) row.add(" ").add(excerpt(subject, 400));
  if (remark.empty() || remark.width() * 2 > width) return clip(row, width);
  return clip(row, width - remark.width() - 1).add(" ").add(remark);
}

Lines output_tail(std::string_view bytes, int count, int width) {
  Lines rows;
  const std::string_view tail = tail_of(bytes, 4096);
  const auto lines = split_lines(tail.substr(0, tail.find_last_not_of(" \r\n") + 1));
  for (auto i = std::max<std::ptrdiff_t>(0, std::ssize(lines) - count); i < std::ssize(lines); ++i) {
    // A progress bar writes its line again and again.
    const std::string_view last = lines[i].substr(lines[i].rfind('\r') + 1);
    rows.push_back(clip(Line("  │ ", style::faint).add(last, style::faint), width));
  }
  return rows;
}

Lines checklist_lines(const Json& items) {
  Lines lines;
  for (const Json& item : list_of(items)) {
    const std::string& status = text_at(item, "status");
    const std::string& text = text_at(item, "text");
    if (status == "done") {
      extend(lines, prose(text, style::faint, Line("  ● ", style::good)));
    } else if (status == "in_progress") {
      extend(lines, prose(text, style::strong, Line("  ◐ ", style::accent)));
    } else {
      extend(lines, prose(text, {}, Line("  ○ ", style::faint)));
    }
  }
  return lines;
}

Lines call_lines(const event::CallFinished& call, std::string_view worker, Diffs diffs, std::string_view unfold_key,
                 int width) {
  const ToolResult& result = *call.result;
  const std::string trouble = trouble_with(result);
  const bool stopped = result.error == Code::interrupted || result.error == Code::denied;
  DiffLines diff = show_diff(result.diff, FileNames::when_several);

  Line remark;
  if (diff.added > 0) remark.add(fmt::format(" +{}", diff.added), style::good);
  if (diff.removed > 0) remark.add(fmt::format(" -{}", diff.removed), style::bad);
  if (!trouble.empty()) remark.add(" " + trouble, stopped ? style::caution : style::bad);
  if (at(result.data, "total").is_number())
    remark.add(fmt::format(" {} found", integer_at(result.data, "total")), style::faint);
  if (is_command(result) && flag_at(result.data, "running"))
    remark.add(" goes on as " + text_at(result.data, "id"), style::caution);
  if (call.elapsed >= Millis(100)) remark.add(" " + duration_text(call.elapsed), style::faint);
  Line mark = trouble.empty() ? Line("✓", style::good) : Line("✗", stopped ? style::caution : style::bad);
  if (!worker.empty()) mark.add(fmt::format(" {} ›", worker), style::faint);
  Lines lines = {call_row(mark, call.call.name, subject_of(call), remark, width)};

  const Json& items = at(result.data, "items");
  if (is_command(result)) {
    extend(lines, brief_output(result, unfold_key, width));
  } else if (result.error && result.error != Code::interrupted) {
    extend(lines, prose(excerpt(result.text, 240), style::faint, Line("  ")));
  } else if (call.call.name == "todo") {
    extend(lines, checklist_lines(items));
  } else if (call.call.name == "ask" && result.ok()) {
    extend(lines, prose(result.text, style::faint, Line("  ")));
  }
  if (Lines plan = diffs == Diffs::shown ? plan_lines(result.diff, width) : Lines(); !plan.empty()) {
    extend(lines, std::move(plan));
  } else if (diffs == Diffs::shown) {
    if (const std::size_t all = diff.lines.size(); all > brief_diff_lines + 1) {
      diff.lines.resize(brief_diff_lines);
      diff.lines.push_back(more_lines(all - brief_diff_lines, unfold_key));
    }
    extend(lines, std::move(diff.lines));
  }
  for (const Json& error : list_at(result.data, "diagnostics")) {
    const std::string place = fmt::format("  {}:{} ", text_at(error, "path"), integer_at(error, "line"));
    lines.push_back(clip(Line(place, style::bad).add(excerpt(text_at(error, "message"), 300)), width));
  }
  return lines;
}

Lines whole_result(const event::CallFinished& call, std::string_view text) {
  Lines lines = {Line("▾ ", style::accent).add(call.call.name, style::strong).add(" ").add(call.subject)};
  extend(lines, verbatim(text));
  extend(lines, show_diff(call.result->diff, FileNames::always).lines);
  return lines;
}

}  // namespace adze::terminal

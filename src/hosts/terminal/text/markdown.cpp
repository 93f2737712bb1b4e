#include "hosts/terminal/text/markdown.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "base/result.hpp"
#include "base/text.hpp"
#include "hosts/terminal/text/markdown_parts.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

constexpr int fence_rule_width = 16;
constexpr std::size_t longest_table_line = 4096;
constexpr std::size_t most_table_lines = 500;

// The run of backticks or tildes that `text` starts with, if it is long enough for a fence.
std::string_view fence_marker(std::string_view text) {
  if (!text.starts_with("```") && !text.starts_with("~~~")) return {};
  const std::string_view marker = text.substr(0, text.find_first_not_of(text[0]));
  return text[0] == '`' && text.substr(marker.size()).contains('`') ? "" : marker;
}

Line fence_rule(std::string_view language) {
  Line line(language.empty() ? "" : fmt::format("── {} ", language), style::faint);
  return line.add(rule(fence_rule_width - line.width()), style::faint);
}

bool starts_item(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string_view signs = digits > 0 ? ".)" : "-*+";
  return text.size() > digits + 1 && signs.contains(text[digits]) && text[digits + 1] == ' ';
}

// The indent, and the signs of quotations and list items, that a line starts with.
std::string_view lead_of(std::string_view text) {
  for (std::size_t at = 0;;) {
    at = std::min(text.find_first_not_of(" \t", at), text.size());
    const std::string_view rest = text.substr(at);
    if (!rest.starts_with('>') && !starts_item(rest)) return text.substr(0, at);
    at += rest.starts_with('>') ? 1 : rest.find(' ');
  }
}

bool is_table_divider(std::string_view text) {
  return text.contains('-') && text.contains('|') && text.find_first_not_of("|-: \t") == std::string_view::npos;
}

}  // namespace

Lines MarkdownStream::feed(std::string_view text, int width) {
  Lines out;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    partial_ += text.substr(0, end);
    if (partial_.ends_with('\r')) partial_.pop_back();
    take_line(std::exchange(partial_, {}), width, out);
  }
  partial_ += text;
  return out;
}

Lines MarkdownStream::finish(int width) {
  Lines out = partial_.empty() ? Lines() : feed("\n", width);
  end_table(width, out);
  *this = MarkdownStream(plain_);
  return out;
}

Lines MarkdownStream::preview(int width) const {
  // The cut moves in steps, so that the rows do not shift with each token.
  constexpr std::size_t step = 2048;
  constexpr std::size_t table_rows = 12;
  const std::size_t cut = partial_.size() < 2 * step ? 0 : (partial_.size() / step - 1) * step;
  MarkdownStream rest(plain_);
  rest.partial_ = tail_of(partial_, partial_.size() - cut);
  rest.fence_ = fence_;
  rest.open_ = open_;
  rest.started_ = started_;
  rest.blank_due_ = blank_due_;
  for (std::size_t i = 0; i < table_.size(); ++i) {
    if (i == 2 && table_.size() > 2 + table_rows) i = table_.size() - table_rows;
    rest.table_.push_back(table_[i]);
  }
  return rest.finish(width);
}

void MarkdownStream::take_line(std::string_view text, int width, Lines& out) {
  if (fence_ && take_code(text, out)) return;
  const std::string_view content = trim(text);
  const bool indented = text.starts_with("    ") || text.starts_with('\t');
  const std::string_view lead = lead_of(text);
  const std::string_view marker = plain_ ? "" : fence_marker(text.substr(lead.size()));
  if (!plain_ && indented && open_ == Open::nothing && marker.empty() && !content.empty()) return put(Line(text), out);
  if (starts_item(content)) {
    open_ = Open::list;
  } else if (open_ != Open::list || (!content.empty() && text[0] != ' ' && text[0] != '\t')) {
    open_ = content.empty() ? Open::nothing : Open::paragraph;
  }
  const bool may_be_row = !plain_ && marker.empty() && content.contains('|') && content.size() <= longest_table_line;
  if (!may_be_row || (table_.size() == 1 && !is_table_divider(content))) end_table(width, out);
  if (may_be_row) {
    // A table is laid out whole, so a very long one goes on as another under the same heading.
    if (table_.size() == most_table_lines) {
      std::vector<std::string> heading(table_.begin(), table_.begin() + 2);
      end_table(width, out);
      table_ = std::move(heading);
    }
    table_.emplace_back(text);
  } else if (content.empty()) {
    blank_due_ = started_;
  } else if (!marker.empty()) {
    open_fence(lead, text.substr(lead.size()), width, out);
  } else {
    put(plain_ ? Line(text, *plain_).hang() : markdown_line(text, width), out);
  }
}

void MarkdownStream::open_fence(std::string_view lead, std::string_view opening, int width, Lines& out) {
  const std::string_view marker = fence_marker(opening);
  const std::string_view info = trim(opening.substr(marker.size()));
  fence_ = Fence{.marker = std::string(marker),
                 .quotes = static_cast<std::size_t>(std::ranges::count(lead, '>')),
                 .indent = lead.size() - (lead.rfind('>') + 1),
                 .highlighter = Highlighter(info.substr(0, info.find_first_of(" ,:")))};
  const bool has_item = lead.find_first_not_of("> \t") != std::string_view::npos;
  if (has_item) put(markdown_line(lead, width), out);
  put(fence_rule(info), out);
}

void MarkdownStream::close_fence(Lines& out) {
  fence_.reset();
  put(fence_rule(""), out);
}

bool MarkdownStream::take_code(std::string_view text, Lines& out) {
  for (std::size_t i = 0; i < fence_->quotes; ++i) {
    if (!trim(text).starts_with('>')) {
      close_fence(out);
      return false;
    }
    text.remove_prefix(text.find('>') + 1);
  }
  const std::size_t indent = std::min(text.find_first_not_of(' '), text.size());
  const std::string_view content = trim(text);
  if (indent < fence_->indent + 4 && content.starts_with(fence_->marker) && fence_marker(content) == content) {
    close_fence(out);
  } else {
    // The indent of a list that holds the block is no part of the code.
    put(fence_->highlighter.next(text.substr(std::min(indent, fence_->indent))), out);
  }
  return true;
}

void MarkdownStream::end_table(int width, Lines& out) {
  if (table_.empty()) return;
  const std::vector<std::string> lines = std::exchange(table_, {});
  std::string source;
  for (const std::string& line : lines) source.append(trim(line)) += '\n';
  if (Table table = markdown_table(source); !table.rows.empty()) {
    for (Line& line : table_lines(std::move(table), width)) put(std::move(line), out);
  } else {
    for (const std::string& line : lines) put(markdown_line(line, width), out);
  }
}

void MarkdownStream::put(Line line, Lines& out) {
  if (std::exchange(blank_due_, false)) out.emplace_back();
  started_ = true;
  out.push_back(std::move(line));
}

}  // namespace adze::terminal

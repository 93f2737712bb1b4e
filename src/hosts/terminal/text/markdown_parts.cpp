#include "hosts/terminal/text/markdown_parts.hpp"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "base/result.hpp"
#include "base/text.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

using Document = std::unique_ptr<cmark_node, decltype(&cmark_node_free)>;

// cmark-gfm takes quadratic time on some runs of brackets, and a line this long is data anyway.
constexpr std::size_t longest_parsed_line = 8192;

Document parse_markdown(std::string_view text) {
  cmark_gfm_core_extensions_ensure_registered();
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new(CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE), cmark_parser_free);
  for (const char* name : {"table", "strikethrough", "tasklist"}) {
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
  }
  cmark_parser_feed(parser.get(), text.data(), text.size());
  return {cmark_parser_finish(parser.get()), cmark_node_free};
}

std::string_view view_of(const char* text) { return text == nullptr ? "" : text; }

bool is_break_tag(std::string_view html) { return html == "<br>" || html == "<br/>" || html == "<br />"; }

// Adds the text under one node to a line.
class Painter {
 public:
  Painter(Line& line, std::string_view source, int width) : line_(line), source_(source), width_(width) {}

  void paint(cmark_node* root) {
    in_cell_ = view_of(cmark_node_get_type_string(root)) == "table_cell";
    const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(root), cmark_iter_free);
    for (cmark_event_type step{}; (step = cmark_iter_next(walk.get())) != CMARK_EVENT_DONE;) {
      cmark_node* node = cmark_iter_get_node(walk.get());
      step == CMARK_EVENT_ENTER ? enter(node) : leave(node);
    }
  }

 private:
  void enter(cmark_node* node) {
    Style now = styles_.back();
    const std::string_view literal = view_of(cmark_node_get_literal(node));
    switch (cmark_node_get_type(node)) {
      case CMARK_NODE_CODE:
        now.colour = Colour::cyan;
        now.unbroken = !in_cell_;
        [[fallthrough]];
      case CMARK_NODE_TEXT: line_.add(literal, now); return;
      case CMARK_NODE_HTML_INLINE: line_.add(in_cell_ && is_break_tag(literal) ? " " : literal, now); return;
      case CMARK_NODE_HTML_BLOCK:
      case CMARK_NODE_CODE_BLOCK: line_.add(trim(literal), now); return;
      case CMARK_NODE_THEMATIC_BREAK: line_.add(rule(std::min(width_, 40)), style::faint); return;
      case CMARK_NODE_SOFTBREAK:
      case CMARK_NODE_LINEBREAK: line_.add(" "); return;
      case CMARK_NODE_ITEM: mark_item(node); break;
      case CMARK_NODE_BLOCK_QUOTE:
        line_.add("│ ", style::faint).hang(line_.width());
        now.italic = true;
        break;
      case CMARK_NODE_HEADING: now = {.bold = true, .underline = cmark_node_get_heading_level(node) <= 2}; break;
      case CMARK_NODE_STRONG:
        now.bold = now.bold || !is_dunder(node);
        if (is_dunder(node)) line_.add("__", now);
        break;
      case CMARK_NODE_EMPH: now.italic = true; break;
      case CMARK_NODE_LINK:
      case CMARK_NODE_IMAGE: now.underline = true; break;
      default: now.struck = now.struck || view_of(cmark_node_get_type_string(node)) == "strikethrough";
    }
    styles_.push_back(now);
  }

  void leave(cmark_node* node) {
    if (is_dunder(node)) line_.add("__", styles_.back());
    styles_.pop_back();
    // The address is always shown: terminals make it clickable, and a label cannot hide where it leads.
    const std::string_view url = view_of(cmark_node_get_url(node));
    if (!url.empty() && !line_.text().ends_with(url)) line_.add(fmt::format(" ({})", url), style::faint);
  }

  // To Markdown `__init__.py` is bold, but a programmer means the name.
  bool is_dunder(cmark_node* node) const {
    if (cmark_node_get_type(node) != CMARK_NODE_STRONG) return false;
    const std::string_view name = view_of(cmark_node_get_literal(cmark_node_first_child(node)));
    return !name.contains(' ') && source_.contains(fmt::format("__{}__", name));
  }

  void mark_item(cmark_node* item) {
    cmark_node* list = cmark_node_parent(item);
    const bool numbered = cmark_node_get_list_type(list) == CMARK_ORDERED_LIST;
    const bool task = view_of(cmark_node_get_type_string(item)) == "tasklist";
    if (numbered || !task)
      line_.add(numbered ? fmt::format("{}. ", cmark_node_get_list_start(list)) : "• ", style::faint);
    if (task)
      line_.add(cmark_gfm_extensions_get_tasklist_item_checked(item) ? Line("● ", style::good)
                                                                     : Line("○ ", style::faint));
    line_.hang(line_.width());
  }

  Line& line_;
  std::string_view source_;
  int width_;
  bool in_cell_ = false;
  std::vector<Style> styles_{Style()};
};

constexpr int column_gap = 2;
constexpr int narrowest_column = 10;

// Empty when the columns do not fit.
std::vector<int> column_widths(const Table& table, int width) {
  std::vector<int> widths(table.alignments.size(), 1);
  for (const Lines& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], std::min(row[i].width(), width));
  }
  int total = std::accumulate(widths.begin(), widths.end(), column_gap * (static_cast<int>(widths.size()) - 1));
  for (; total > width; --total) {
    if (--*std::ranges::max_element(widths) < narrowest_column) return {};
  }
  return widths;
}

Lines table_row(const Lines& cells, const std::vector<int>& widths, std::string_view alignments) {
  Lines lines;
  int start = 0;
  for (std::size_t i = 0; i < cells.size(); start += widths[i++] + column_gap) {
    const Lines parts = wrap(cells[i], widths[i]);
    lines.resize(std::max(lines.size(), parts.size()));
    for (std::size_t row = 0; row < parts.size(); ++row) {
      const int spare = widths[i] - parts[row].width();
      const int shift = alignments[i] == 'r' ? spare : alignments[i] == 'c' ? spare / 2 : 0;
      lines[row].pad(start + shift).add(parts[row]);
    }
  }
  return lines;
}

Lines table_records(const Table& table) {
  Lines lines;
  for (std::size_t row = 1; row < table.rows.size(); ++row) {
    if (row > 1) lines.emplace_back();
    for (std::size_t i = 0; i < table.alignments.size(); ++i) {
      lines.push_back(Line(table.rows[0][i]).add(": ", style::faint).add(table.rows[row][i]).hang(2));
    }
  }
  return lines;
}

}  // namespace

Line markdown_line(std::string_view text, int width) {
  const std::size_t indent = std::min(text.find_first_not_of(" \t"), text.size());
  Line line(text.substr(0, indent));
  line.hang(line.without_tabs().width());
  if (text.size() <= longest_parsed_line) Painter(line, text, width).paint(parse_markdown(text.substr(indent)).get());
  // A link's definition leaves no node behind.
  if (line.text().size() == indent) line.add(text.substr(indent));
  return line;
}

Table markdown_table(std::string_view text) {
  const Document document = parse_markdown(text);
  cmark_node* node = cmark_node_first_child(document.get());
  if (node == nullptr || view_of(cmark_node_get_type_string(node)) != "table" || cmark_node_next(node) != nullptr) {
    return {};
  }
  Table table;
  const std::uint8_t* alignments = cmark_gfm_extensions_get_table_alignments(node);
  table.alignments.assign(alignments, alignments + cmark_gfm_extensions_get_table_columns(node));
  for (cmark_node* row = cmark_node_first_child(node); row != nullptr; row = cmark_node_next(row)) {
    Lines& cells = table.rows.emplace_back();
    for (cmark_node* cell = cmark_node_first_child(row); cell != nullptr; cell = cmark_node_next(cell)) {
      Painter(cells.emplace_back().hang(), text, 0).paint(cell);
    }
    cells.resize(table.alignments.size());
  }
  return table;
}

Lines table_lines(Table table, int width) {
  for (Line& heading : table.rows.front()) heading = Line(heading.text(), style::strong).hang();
  const std::vector<int> widths = column_widths(table, width);
  if (widths.empty()) return table.rows.size() > 1 ? table_records(table) : table.rows.front();
  Lines lines = table_row(table.rows.front(), widths, table.alignments);
  Line under;
  for (const int column : widths)
    under.pad(under.empty() ? 0 : under.width() + column_gap).add(rule(column), style::faint);
  lines.push_back(std::move(under));
  for (std::size_t row = 1; row < table.rows.size(); ++row) {
    extend(lines, table_row(table.rows[row], widths, table.alignments));
  }
  return lines;
}

}  // namespace adze::terminal

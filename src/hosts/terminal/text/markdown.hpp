// Markdown as it streams. Each line is final once it ends, but for a table, which needs all its rows. So the work for a
// token never depends on what came before, and how the text was cut into pieces makes no difference.
#pragma once

#include "hosts/terminal/text/highlight.hpp"

namespace adze::terminal {

class MarkdownStream {
 public:
  // With a style, all text has it and nothing is read as Markdown.
  explicit MarkdownStream(std::optional<Style> plain = {}) : plain_(plain) {}

  // These give the lines that have become final. Blank lines at the start and the end are dropped.
  Lines feed(std::string_view text, int width);
  // The stream can be used again afterwards.
  Lines finish(int width);

  // The end of what is not final yet.
  Lines preview(int width) const;

 private:
  struct Fence {
    std::string marker;
    std::size_t quotes = 0;  // the `>` before each of its lines
    std::size_t indent = 0;  // behind those
    Highlighter highlighter;
  };

  // What an indented line would continue. Where that is nothing, it is code.
  enum class Open : std::uint8_t { nothing, paragraph, list };

  void take_line(std::string_view text, int width, Lines& out);
  void open_fence(std::string_view lead, std::string_view opening, int width, Lines& out);
  // False for a line outside the quotation that holds the code, which has ended with it.
  bool take_code(std::string_view text, Lines& out);
  void close_fence(Lines& out);
  void end_table(int width, Lines& out);
  void put(Line line, Lines& out);

  std::optional<Style> plain_;
  std::string partial_;
  std::optional<Fence> fence_;
  std::vector<std::string> table_;  // lines that may be one
  Open open_ = Open::nothing;
  bool started_ = false;
  bool blank_due_ = false;
};

inline Lines markdown_lines(std::string_view text, int width) {
  MarkdownStream stream;
  Lines lines = stream.feed(text, width);
  extend(lines, stream.finish(width));
  return lines;
}

}  // namespace adze::terminal

// What one call of read_file shows of a text. Memory does not grow with the file.
#pragma once

#include "core/message.hpp"
#include "workspace/snapshot.hpp"

namespace adze {

inline constexpr std::size_t max_page_lines = 1000;
inline constexpr std::size_t max_page_bytes = std::size_t{50} << 10;
inline constexpr std::size_t max_query_bytes = 4096;

struct PageRange {
  std::uint64_t first_line = 1;
  std::uint64_t first_byte = 0;  // of the text as UTF-8, after any mark; wins over `first_line`
  std::size_t most_lines = max_page_lines;
};

// Lines as `12→text`, as many as a page holds.
class NumberedLines {
 public:
  explicit NumberedLines(std::size_t most_lines) : most_lines_(most_lines) {}

  std::size_t size() const { return lines_; }
  // False when it does not fit. A gap is marked as grep does it.
  bool add(std::uint64_t number, std::string_view line, bool after_gap = false);
  // Adds as much of the line as fits, and gives how many of its bytes that is.
  std::size_t add_start(std::uint64_t number, std::string_view line);
  // The note, if there is one, goes in brackets on a last line.
  ToolResult finish(std::string note, Json data) &&;

 private:
  std::string text_;
  std::size_t most_lines_;
  std::size_t lines_ = 0;
  bool has_invalid_bytes_ = false;
};

// The number of the first of the last `count` lines.
Result<std::uint64_t> line_from_end(const OpenFile& file, std::uint64_t count, const Cancel& cancel);

// Both give `not_text` for a binary file.
Result<ToolResult> page_of_lines(const OpenFile& file, const PageRange& range, const Cancel& cancel);
// The lines that hold `query`, and their neighbours.
Result<ToolResult> page_of_matches(const OpenFile& file, const PageRange& range, std::string_view query,
                                   const Cancel& cancel);

}  // namespace adze

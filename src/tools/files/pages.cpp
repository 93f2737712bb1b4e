#include "tools/files/pages.hpp"

#include <deque>

#include "base/text.hpp"
#include "tools/search/block_reader.hpp"
#include "workspace/edit/places.hpp"
#include "workspace/line_views.hpp"

namespace adze {
namespace {

// A position in a file's text that only moves forward.
class TextCursor {
 public:
  explicit TextCursor(const Cancel& cancel) : cancel_(cancel) {}

  Result<> start(const OpenFile& file) {
    TRY(reader_.start(file.fd.get()));
    return advance(0);
  }

  bool at_end() const { return held_.empty(); }
  std::uint64_t line() const { return line_; }
  std::uint64_t byte() const { return byte_; }
  std::uint64_t lines_begun() const { return line_ - (inside_line_ ? 0 : 1); }

  Result<> skip_to_line(std::uint64_t wanted) {
    while (!at_end() && line_ < wanted) {
      const std::uint64_t lines = wanted - line_;
      TRY(advance(lines > held_.size() ? held_.size() : first_lines(held_, lines).size()));
    }
    return {};
  }

  // Goes on to the next character when that byte is inside one.
  Result<> skip_to_byte(std::uint64_t wanted) {
    while (!at_end() && byte_ < wanted) TRY(advance(std::min<std::uint64_t>(wanted - byte_, held_.size())));
    for (int i = 0; i < 3 && !at_end() && (held_.front() & 0xC0) == 0x80; ++i) TRY(advance(1));
    return {};
  }

  // With its ending, unless it has more than `most` bytes.
  Result<std::string> take_line(std::size_t most) {
    std::string line;
    while (!at_end() && line.size() < most && !line.ends_with('\n')) {
      const std::string_view part = first_lines(held_.substr(0, most - line.size()), 1);
      line += part;
      TRY(advance(part.size()));
    }
    return line;
  }

 private:
  Result<> advance(std::size_t bytes) {
    line_ += count_newlines(held_.substr(0, bytes));
    byte_ += bytes;
    if (bytes > 0) inside_line_ = held_[bytes - 1] != '\n';
    held_.remove_prefix(bytes);
    if (held_.empty()) held_ = TRY(reader_.next(cancel_)).value_or(TextBlock()).text;
    return {};
  }

  const Cancel& cancel_;
  BlockReader reader_{{.longest_line = 2 * max_page_bytes, .overlap = 0}};
  std::string_view held_;
  std::uint64_t line_ = 1;
  std::uint64_t byte_ = 0;
  bool inside_line_ = false;
};

// Gets a file block by block, and keeps the lines that hold a text.
class MatchCollector {
 public:
  MatchCollector(const PageRange& range, std::string_view query)
      : page_(range.most_lines),
        query_(query),
        first_line_(range.first_line),
        context_(range.most_lines > 2 * usual_context ? usual_context : 0) {}

  bool full() const { return next_line_ != 0; }

  void add(const TextBlock& block) {
    std::string_view text = block.text;
    if (after_ == 0 && !block.is_piece() && find_bytes(text, query_, 0) == std::string_view::npos) {
      const std::string_view last = last_lines(text, context_);
      line_ += count_newlines(text.substr(0, text.size() - last.size()));
      text = last;
    }
    while (!text.empty() && !full()) {
      add_piece(without_ending(take_line(text)), block.starts_line);
      if (block.ends_line) end_line();
    }
  }

  ToolResult finish() && {
    if (full()) {
      return std::move(page_).finish(fmt::format("There may be more. Go on with offset {}.", next_line_),
                                     {{"nextOffset", next_line_}});
    }
    const char* note = page_.size() > 0 ? "" : "No line holds that text. Letter case counts; grep takes patterns.";
    return std::move(page_).finish(note, Json::object());
  }

 private:
  static constexpr std::size_t usual_context = 2;
  static constexpr std::size_t margin_bytes = 500;

  void add_piece(std::string_view piece, bool starts_line) {
    if (matched_) return;
    const std::size_t at = find_bytes(piece, query_, 0);
    matched_ = at != std::string_view::npos;
    if (!matched_ && !starts_line) return;
    const std::size_t skipped = matched_ ? at - tail_of(piece.substr(0, at), margin_bytes).size() : 0;
    const std::string_view part = head_of(piece.substr(skipped), 2 * margin_bytes + query_.size());
    shown_.assign(skipped > 0 || !starts_line ? "…" : "").append(part).append(part.end() == piece.end() ? "" : "…");
  }

  void end_line() {
    const bool matched = std::exchange(matched_, false);
    if (line_ >= first_line_) {
      waiting_.push_back(std::move(shown_));
      if (matched) after_ = context_ + 1;
      if (after_ > 0) show_waiting();
      if (waiting_.size() > context_) waiting_.pop_front();
    }
    ++line_;
  }

  void show_waiting() {
    --after_;
    for (; !waiting_.empty() && !full(); waiting_.pop_front()) {
      const std::uint64_t number = line_ + 1 - waiting_.size();
      if (!page_.add(number, waiting_.front(), std::exchange(last_shown_, number) + 1 < number)) next_line_ = number;
    }
  }

  NumberedLines page_;
  std::string_view query_;
  std::uint64_t first_line_;
  std::size_t context_;
  std::uint64_t line_ = 1;
  std::string shown_;  // of the present line
  bool matched_ = false;
  std::deque<std::string> waiting_;  // the last lines, which a match would show
  std::size_t after_ = 0;            // how many more lines the last match shows
  std::uint64_t last_shown_ = 0;
  std::uint64_t next_line_ = 0;  // the first that did not fit
};

}  // namespace

bool NumberedLines::add(std::uint64_t number, std::string_view line, bool after_gap) {
  const std::string numbered = to_utf8(fmt::format("{}{}→{}\n", after_gap && lines_ > 0 ? "--\n" : "", number, line));
  if (lines_ == most_lines_ || text_.size() + numbered.size() > max_page_bytes) return false;
  has_invalid_bytes_ = has_invalid_bytes_ || !is_utf8(line);
  text_ += numbered;
  ++lines_;
  return true;
}

std::size_t NumberedLines::add_start(std::uint64_t number, std::string_view line) {
  constexpr std::size_t room = max_page_bytes - 32;  // the rest is for the number
  std::string_view start = head_of(line, room);
  if (!is_utf8(start)) start = head_of(line, room / std::string_view("\uFFFD").size());
  return add(number, start) ? start.size() : 0;
}

ToolResult NumberedLines::finish(std::string note, Json data) && {
  if (has_invalid_bytes_)
    text_ += "[Each \uFFFD stands for a byte that is not UTF-8. Edits leave such bytes as they are.]\n";
  if (!note.empty()) text_ += "[" + std::move(note) + "]\n";
  if (!text_.empty()) text_.pop_back();
  return {.text = std::move(text_), .data = std::move(data)};
}

Result<std::uint64_t> line_from_end(const OpenFile& file, std::uint64_t count, const Cancel& cancel) {
  TextCursor cursor(cancel);
  TRY(cursor.start(file));
  TRY(cursor.skip_to_line(UINT64_MAX));
  return cursor.lines_begun() + 1 - std::min(count, cursor.lines_begun());
}

Result<ToolResult> page_of_lines(const OpenFile& file, const PageRange& range, const Cancel& cancel) {
  TextCursor cursor(cancel);
  TRY(cursor.start(file));
  NumberedLines page(range.most_lines);
  if (cursor.at_end()) return std::move(page).finish("The file is empty.", {{"totalLines", 0}});
  TRY(range.first_byte > 0 ? cursor.skip_to_byte(range.first_byte) : cursor.skip_to_line(range.first_line));
  if (cursor.at_end()) {
    return std::move(page).finish(fmt::format("That is past the end: the file has {} and {}.",
                                              counted(cursor.lines_begun(), "line"), counted(cursor.byte(), "byte")),
                                  {{"totalLines", cursor.lines_begun()}});
  }

  Json data = Json::object();
  std::string how;
  while (how.empty() && !cursor.at_end()) {
    const std::uint64_t number = cursor.line();
    const std::uint64_t begin = cursor.byte();
    const std::string line = TRY(cursor.take_line(max_page_bytes));
    if (page.add(number, without_ending(line))) continue;
    if (page.size() > 0) {
      data["nextOffset"] = number;
      how = fmt::format("Go on with offset {}.", number);
    } else {
      const std::uint64_t next = begin + page.add_start(number, without_ending(line));
      data["nextByteOffset"] = next;
      how = fmt::format("Line {} is cut here. Go on with byteOffset {}.", number, next);
    }
  }
  // The lines of a huge file are not worth the wait.
  const bool count = cursor.at_end() || file.stamp.size <= max_edited_bytes;
  if (count) {
    TRY(cursor.skip_to_line(UINT64_MAX));
    data["totalLines"] = cursor.lines_begun();
  }
  const std::string size = count ? counted(cursor.lines_begun(), "line") : byte_size(file.stamp.size);
  return std::move(page).finish(how.empty() ? "" : fmt::format("The file has {}. {}", size, how), std::move(data));
}

Result<ToolResult> page_of_matches(const OpenFile& file, const PageRange& range, std::string_view query,
                                   const Cancel& cancel) {
  BlockReader reader;
  TRY(reader.start(file.fd.get()));
  MatchCollector matches(range, query);
  while (!matches.full()) {
    const auto block = TRY(reader.next(cancel));
    if (!block) break;
    matches.add(*block);
  }
  return std::move(matches).finish();
}

}  // namespace adze

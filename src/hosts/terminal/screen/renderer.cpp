#include <fmt/core.h>

#include "base/result.hpp"
#include "hosts/terminal/screen/renderer.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

// From the second column, since tmux takes an erase from the top left corner for a clear, and saves what stood there.
constexpr std::string_view erase_from_here = "\r\x1b[K\x1b[C\x1b[J\r";

class InlineRenderer final : public Renderer {
 public:
  explicit InlineRenderer(Abilities abilities) : abilities_(abilities) {}

  std::string draw(const Lines& finished, Frame live, Size size) override {
    live.fit(size.rows);
    std::vector<Row> rows;
    for (const Line& line : live.rows) {
      const Line row = clip(line, size.columns);
      rows.push_back({row.encode(abilities_.colours), row.width()});
    }
    const bool resized = columns_ != 0 && size.columns != columns_;
    if (finished.empty() && !resized && rows == rows_ && live.cursor == cursor_) return "";

    out_ = "\x1b[?2026h\x1b[?25l";
    if (resized) follow_resize(size.columns);
    columns_ = size.columns;
    if (resized || !finished.empty() || rows.empty()) erase_from(0);
    // The terminal wraps them, so that they are copied and resized as they were written.
    for (const Line& line : finished) out_ += line.encode(abilities_.colours) + "\r\n";
    write_live(std::move(rows));
    cursor_ = live.cursor;
    go_to_row(cursor_ ? cursor_->row : 0);
    at_.column = cursor_ ? std::min(cursor_->column, columns_ - 1) : 0;
    out_ += at_.column > 0 ? fmt::format("\r\x1b[{}C", at_.column) : "\r";
    if (cursor_ || rows_.empty()) out_ += "\x1b[?25h";
    return out_ + "\x1b[?2026l";
  }

 private:
  struct Row {
    std::string bytes;
    int width = 0;
    bool operator==(const Row&) const = default;
  };

  // Works out where the cursor is now that the terminal has wrapped the live area's rows anew.
  void follow_resize(int columns) {
    if (!abilities_.reflows || rows_.empty()) return;
    int row = std::min(at_.column, std::max(rows_[at_.row].width - 1, 0)) / columns;
    for (int i = 0; i < at_.row; ++i) row += std::max(1, (rows_[i].width + columns - 1) / columns);
    at_.row = row;
  }

  // Goes down by line feeds, which scroll where the screen ends.
  void go_to_row(int row) {
    if (row < at_.row) out_ += fmt::format("\x1b[{}A", at_.row - row);
    for (; at_.row < row; ++at_.row) out_ += "\r\n";
    at_.row = row;
  }

  void erase_from(int row) {
    go_to_row(row);
    out_ += erase_from_here;
    rows_.resize(row);
  }

  void write_live(std::vector<Row> rows) {
    if (rows.size() < rows_.size()) erase_from(static_cast<int>(rows.size()));
    // Without wrapping, a character that the terminal finds wider than we do cannot push the rows out of place.
    out_ += "\x1b[?7l";
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i < rows_.size() && rows[i] == rows_[i]) continue;
      go_to_row(static_cast<int>(i));
      out_ += "\r\x1b[K" + rows[i].bytes;
    }
    out_ += "\x1b[?7h";
    rows_ = std::move(rows);
  }

  Abilities abilities_;
  int columns_ = 0;

  std::vector<Row> rows_;
  std::optional<Place> cursor_;
  Place at_;  // the terminal's cursor, from the top of the live area
  std::string out_;
};

class PlainRenderer final : public Renderer {
 public:
  std::string draw(const Lines& finished, Frame live, Size /*size*/) override {
    std::string lines;
    for (const Line& line : finished) lines += line.text() + "\r\n";
    std::string input;
    std::vector<std::string> rows;
    for (int i = 0; i < live.height(); ++i) {
      const std::string& text = live.rows[i].text();
      if (live.cursor && live.cursor->row == i) {
        input = text;
      } else if (!text.empty()) {
        if (std::ranges::find(rows_, text) == rows_.end()) lines += text + "\r\n";
        rows.push_back(text);
      }
    }
    rows_ = std::move(rows);
    std::string out = lines.empty() ? "" : change_input("") + lines;
    return out + change_input(input);
  }

 private:
  std::string change_input(const std::string& text) {
    std::string out;
    while (!text.starts_with(input_)) {
      const std::size_t last = previous_grapheme(input_, input_.size());
      for (int i = width_of(std::string_view(input_).substr(last)); i > 0; --i) out += "\b \b";
      input_.erase(last);
    }
    out += text.substr(input_.size());
    input_ = text;
    return out;
  }

  std::vector<std::string> rows_;
  std::string input_;  // what stands on the cursor's line
};

}  // namespace

std::unique_ptr<Renderer> inline_renderer(Abilities abilities) { return std::make_unique<InlineRenderer>(abilities); }

std::unique_ptr<Renderer> plain_renderer() { return std::make_unique<PlainRenderer>(); }

}  // namespace adze::terminal

// A line of styled text. It is the only road to the screen, and no control character gets onto it but the tab.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace adze::terminal {

// The terminal's own colours, by their ANSI numbers, so that its theme decides how they look.
enum class Colour : std::uint8_t { normal, red, green, yellow, blue, magenta, cyan };

struct Style {
  Colour colour = Colour::normal;
  bool bold = false;
  bool dim = false;
  bool italic = false;
  bool underline = false;
  bool inverse = false;
  bool struck = false;
  bool unbroken = false;  // its spaces are no places to break prose at, so it is copied as it was written

  bool operator==(const Style&) const = default;
};

namespace style {
inline constexpr Style strong{.bold = true};
inline constexpr Style faint{.dim = true};
inline constexpr Style accent{Colour::cyan};  // never bold, which many terminals draw too bright for a light theme
inline constexpr Style good{Colour::green};
inline constexpr Style bad{Colour::red};
inline constexpr Style caution{Colour::magenta};  // yellow cannot be read on many light themes
}  // namespace style

class Line {
 public:
  Line() = default;
  explicit Line(std::string_view text, Style style = {}) { add(text, style); }

  // Control characters, and those that reorder text, become visible.
  Line& add(std::string_view text, Style style = {});
  Line& add(const Line& other) { return add(other, 0, other.text_.size()); }
  // The bytes of `other` from `begin` to `end`.
  Line& add(const Line& other, std::size_t begin, std::size_t end);
  // Adds spaces up to that column.
  Line& pad(int column);
  // Makes this prose: it breaks between words, and its further rows are indented by `columns`.
  Line& hang(int columns = 0);

  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  int width() const;
  // `offset` must lie within the text.
  const Style& style_at(std::size_t offset) const;
  // Nothing for a line that stays as it is, such as code.
  std::optional<int> hanging() const { return hang_; }

  Line without_tabs() const;
  // With escape sequences for the styles. It leaves the terminal in its default style.
  std::string encode(bool colours) const;

 private:
  struct Run {
    std::size_t end = 0;
    Style style;
  };
  void append(std::string_view safe_text, Style style);

  std::string text_;
  std::vector<Run> runs_;
  std::optional<int> hang_;
};

using Lines = std::vector<Line>;

// One Line for each line of the text.
Lines verbatim(std::string_view text, Style style = {});
// Likewise, as prose. `mark` stands before the first line, and the others are indented to match.
Lines prose(std::string_view text, Style style = {}, const Line& mark = {});
void extend(Lines& lines, Lines more);

}  // namespace adze::terminal

// Places in a text as language servers give them: lines from 0, and columns in UTF-16 units. Pure functions.
#pragma once

#include "base/json.hpp"
#include "os/files.hpp"

namespace adze::code {

// A byte that is no part of a character counts as one, since the server was sent U+FFFD for it.
class Positions {
 public:
  // `text` must outlive it.
  explicit Positions(std::string_view text);

  // A column past its line's end means that end, as the protocol says. Nothing for a line that is not there.
  std::optional<std::size_t> offset_of(const Json& position) const;
  Json position_of(std::size_t offset) const;
  // The line of a position, from 1, and its text.
  std::pair<std::size_t, std::string_view> line_of(const Json& position) const;

 private:
  std::string_view line(std::size_t index) const;

  std::string_view text_;
  std::vector<std::size_t> starts_;
};

// A server's `TextEdit`s, whose new lines get the text's own endings. No other byte changes.
Result<std::string> with_edits(std::string_view text, const Json& edits);

std::string uri_of(const Path& file);
// Empty for anything but a file.
Path path_of(std::string_view uri);

}  // namespace adze::code

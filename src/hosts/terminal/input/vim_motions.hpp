// Where Vim's motions lead, and what its text objects cover. Pure functions of an editor's text.
#pragma once

#include "hosts/terminal/input/editor.hpp"

namespace adze::terminal {

struct Motion {
  std::size_t to = 0;
  enum class Kind : std::uint8_t { exclusive, inclusive, by_lines } kind = Kind::exclusive;
};

// `keys` is as in "w", "gg" or "fx". `count` is 0 when none was typed. Nothing where it cannot go.
std::optional<Motion> vim_motion(const Editor& editor, std::string_view keys, std::size_t count);

// `keys` is as in "iw" or "a(".
std::optional<std::pair<std::size_t, std::size_t>> vim_object(const Editor& editor, std::string_view keys,
                                                              std::size_t count);

}  // namespace adze::terminal

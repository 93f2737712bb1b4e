// Puts the parts of the live area together.
#pragma once

#include <deque>

#include "core/message.hpp"
#include "core/policy.hpp"
#include "hosts/terminal/input/composer.hpp"
#include "hosts/terminal/screen/dialog.hpp"
#include "hosts/terminal/screen/view.hpp"

namespace adze::terminal {

struct Standing {
  Mode mode = Mode::normal;
  std::string model;  // empty until one is connected
  std::int64_t context_used = 0;
  std::int64_t context_window = 0;
  Usage usage;
  std::size_t jobs = 0;
  std::string place;     // the folder and the branch
  std::string own_line;  // from terminal.status_command
};

Style mode_style(Mode mode);
// What matters least is left out first.
Line status_line(const Standing& standing, int width);

struct Scene {
  const View& view;
  const Composer& composer;
  const Dialog* dialog = nullptr;
  bool dialog_ready = false;
  std::optional<View::Busy> busy;
  const std::deque<std::string>& steering;
  const std::deque<std::string>& queued;
  Standing standing;
  std::string_view hint;  // takes the place of the status line
  const Keymap& keymap = Keymap::defaults();
};

// Where rows are short, what is being answered or written wins over what streams.
Frame lay_out(const Scene& scene, Size size, Clock::time_point now);
// Nothing that moves, and no decoration.
Frame lay_out_plain(const Scene& scene);

}  // namespace adze::terminal

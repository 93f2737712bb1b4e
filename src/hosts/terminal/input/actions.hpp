// All that a key can do. The defaults, the user's `[terminal.keys]`, Vim's keys and the help all go by this one table.
#pragma once

#include <utility>
#include "base/json.hpp"

namespace adze::terminal {

enum class Action : std::uint8_t {
  send,
  queue,
  interrupt,
  cancel,
  next_mode,
  new_line,
  up,
  down,
  search_history,
  undo,
  paste_image,
  edit_externally,
  show_result,
  background,
  show_reasoning,
  suspend,
  quit,
  left,
  right,
  word_left,
  word_right,
  line_start,
  line_end,
  delete_left,
  delete_right,
  cut_word_left,
  cut_to_space,
  cut_word_right,
  cut_to_start,
  cut_to_end,
  yank
};

// A key may have two, of which one holds only on an empty draft.
using Actions = std::uint64_t;
constexpr Actions only(Action action) { return Actions{1} << std::to_underlying(action); }

class Keymap {
 public:
  static const Keymap& defaults();
  // `bindings` gives an action a key or a list of keys in place of its own. Other actions lose these keys.
  static Result<Keymap> with(const Json& bindings);

  Actions of(std::string_view key) const;
  // The keys and the meaning of each action that is worth a line of help.
  std::vector<std::pair<std::string, std::string_view>> help() const;
  // As in "Ctrl-O"; empty where it has none.
  std::string label(Action action) const;

 private:
  std::vector<std::vector<std::string>> keys_;  // by action
};

}  // namespace adze::terminal

// From the bytes that a terminal sends to keys.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/cancel.hpp"
#include "hosts/terminal/input/actions.hpp"

namespace adze::terminal {

struct Key {
  enum class Kind : std::uint8_t {
    typed,     // `text` is one character
    named,     // `text` is a name such as "enter", "ctrl-a", "alt-left" or "shift-tab"
    pasted,    // `text` is valid UTF-8, with LF for each line ending
    too_long,  // a paste past the limit, which is dropped
    focus      // `text` is "in" or "out"
  };
  Kind kind = Kind::typed;
  std::string text;
  Actions actions = kind == Kind::named ? Keymap::defaults().of(text) : 0;

  static Key doing(Action action) { return {Kind::named, "", only(action)}; }
  bool does(Action action) const { return (actions & only(action)) != 0; }

  bool is(std::string_view name) const { return kind == Kind::named && text == name; }
  bool operator==(const Key&) const = default;
};

inline constexpr std::size_t max_paste_bytes = std::size_t{16} << 20;

// Knows xterm's sequences, its modifyOtherKeys, kitty's keyboard protocol and bracketed paste. Sequences that it does
// not know are dropped whole.
class KeyDecoder {
 public:
  // `bytes` is what one read gave.
  std::vector<Key> feed(std::string_view bytes);
  // How long to wait for more bytes before calling `give_up`; nothing when none are awaited.
  std::optional<Millis> timeout() const;
  std::vector<Key> give_up();

 private:
  // Each gives the number of bytes that it used, or 0 when it needs more.
  std::size_t take_key(std::string_view bytes, std::vector<Key>& keys);
  std::size_t take_escape(std::string_view bytes, std::vector<Key>& keys);
  std::size_t take_pasted(std::string_view bytes, std::vector<Key>& keys);
  Key end_paste();

  enum class Paste : std::uint8_t { none, bracketed, guessed };
  std::string held_;
  Paste paste_ = Paste::none;
  std::string pasted_;
};

}  // namespace adze::terminal

// Vim's modes over the one editor. What has an action becomes that action; the rest are places in the editor's text.
#pragma once

#include "hosts/terminal/input/editor.hpp"

namespace adze::terminal {

class Vim {
 public:
  // Gives the key that the composer is to handle instead, if there is one.
  std::optional<Key> handle(const Key& key, Editor& editor);
  // For a new draft.
  void reset(Editor& editor);
  bool inserts() const { return mode_ == Mode::insert; }
  std::string_view mode_name() const {
    return mode_ == Mode::insert ? "INSERT" : mode_ == Mode::normal ? "NORMAL" : "VISUAL";
  }

 private:
  enum class Mode : std::uint8_t { insert, normal, visual, visual_lines };
  struct Command {
    std::size_t count = 0;
    char operation = '\0';
    std::string_view keys;
  };
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool lines = false;
  };

  struct Insertion {
    std::size_t start = 0;
    std::size_t count = 1;
    bool opens_lines = false;
    bool overwrites = false;
  };

  // Nothing while it is unfinished.
  std::optional<Command> parse() const;
  std::optional<Key> carry_out(Command command, Editor& editor);
  bool change(const Command& command, Editor& editor);
  bool change_selection(std::string_view keys, Editor& editor);
  std::optional<Key> move_by_lines(const Command& command, Editor& editor) const;
  void end_insertion(Editor& editor);
  std::optional<Range> range_of(const Command& command, const Editor& editor);
  Range selection(const Editor& editor) const;
  void operate(char operation, Range range, Editor& editor);
  void put(bool after, std::size_t count, Editor& editor) const;
  void repeat(std::size_t count, Editor& editor);
  void settle(Editor& editor) const;

  Mode mode_ = Mode::insert;
  Insertion insertion_;
  std::string typed_;       // of the command that is under way
  std::size_t anchor_ = 0;  // of the selection
  std::string held_;        // what was last cut or copied
  bool held_lines_ = false;
  std::string last_search_;  // as in "fx"
  std::vector<Key> keys_;    // since the last command began
  std::vector<Key> last_change_;
  bool changes_ = false;  // whether that command changes the text
};

}  // namespace adze::terminal

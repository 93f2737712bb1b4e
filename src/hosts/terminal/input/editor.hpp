// Text with a caret, and the keys that edit it.
#pragma once

#include "hosts/terminal/input/keys.hpp"
#include "hosts/terminal/screen/frame.hpp"

namespace adze::terminal {

class Editor {
 public:
  // False for a key that means nothing here, and for Up or Down where there is no row to go to.
  bool handle(const Key& key);

  // As it is shown: a long paste is a short label.
  const std::string& text() const { return text_; }
  std::size_t caret() const { return caret_; }
  // With each paste in place of its label.
  std::string whole_text() const;

  // The columns that the text has, for Up and Down to go by rows.
  void set_width(int columns) { width_ = std::max(columns, 1); }
  void set_text(std::string_view text);
  // Replaces what stands between `begin` and the caret.
  void replace_before_caret(std::size_t begin, std::string_view text);

  // A label that counts as one character, and stands for `text`.
  void insert_label(std::string_view kind, std::string_view about, std::string text);

  // For Vim's keys, which work out places by themselves.
  std::size_t step_from(std::size_t offset, bool forward) const;
  std::size_t line_start(std::size_t offset) const;
  std::size_t line_end(std::size_t offset) const;
  void move_to(std::size_t offset) { caret_ = outside_folds(std::min(offset, text_.size()), false); }
  void replace(std::size_t begin, std::size_t end, std::string_view text);
  void select(std::size_t begin, std::size_t end) { selection_ = {begin, end}; }
  // What changes from now on is taken back by one undo. With `holds`, no key ends that before the next call.
  void begin_change(bool holds = false);

  // Takes back the last undo. False when there is none, or the text has changed since.
  bool redo();

  // At most `size.rows` rows around the caret. `mark` stands before the first line.
  Frame draw(const Line& mark, Size size) const;

 private:
  struct Fold {
    std::string label;
    std::string text;
  };

  struct State {
    std::string text;
    std::size_t caret = 0;
  };

  bool edit(const Key& key);
  void undo();
  std::optional<std::size_t> destination(const Key& key) const;
  std::size_t step(bool forward) const { return step_from(caret_, forward); }
  std::size_t word_edge(bool forward, bool up_to_space) const;
  std::size_t outside_folds(std::size_t at, bool forward) const;
  std::optional<std::size_t> in_next_row(bool down) const;
  void erase_to(std::size_t offset, bool remember);
  void insert_folded(std::string_view text);

  std::string text_;
  std::size_t caret_ = 0;
  int width_ = 1000;
  std::string killed_;
  std::vector<Fold> folds_;
  std::pair<std::size_t, std::size_t> selection_;
  std::vector<State> earlier_;
  std::vector<State> undone_;
  std::string after_undo_;  // the text for which those hold
  bool in_word_ = false;    // the last key typed a letter, and the next one joins its change
  bool holds_change_ = false;
};

}  // namespace adze::terminal

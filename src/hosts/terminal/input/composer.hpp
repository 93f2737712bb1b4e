// Where the user writes: an editor with history, a search of it, and a menu that completes commands and files.
#pragma once

#include <functional>

#include "hosts/terminal/input/editor.hpp"
#include "hosts/terminal/input/prompt_history.hpp"
#include "hosts/terminal/input/vim.hpp"

namespace adze::terminal {

struct Suggestion {
  std::string text;  // takes the place of the word
  std::string about;
  bool is_loose = false;  // its name does not start with what was typed
};

class Composer {
 public:
  // Gets the word before the caret, which starts with `/` or `@`.
  using Suggest = std::function<std::vector<Suggestion>(std::string_view word)>;

  Composer(PromptHistory history, Suggest suggest) : history_(std::move(history)), suggest_(std::move(suggest)) {}

  // False for a key that is the caller's to act on, such as Enter.
  bool handle(const Key& key);

  void use_vim() { vim_.emplace().reset(editor_); }
  // Empty without Vim's keys.
  std::string_view vim_mode() const { return vim_ ? vim_->mode_name() : ""; }
  void attach_image(const Path& file);
  // The earlier prompt that the draft began as, if any.
  std::optional<std::string> origin() {
    return recalled_ ? std::optional(history_.entries()[*recalled_]) : std::nullopt;
  }

  bool empty() const { return editor_.text().empty(); }
  std::string text() const { return editor_.whole_text(); }
  void set_width(int columns) { editor_.set_width(columns - mark().width()); }
  void set_text(std::string_view text);
  // Empties the draft, and keeps it in the history.
  std::string take();
  void keep_in_history(const std::string& text) { history_.add(text); }
  // For when `suggest` has more to say.
  void refresh_menu();

  // `hint` fills an empty draft.
  Frame draw(Size size, std::string_view hint) const;
  // Empty when it is closed.
  Lines draw_menu(Size size) const;

 private:
  Line mark() const;
  bool handle_plainly(const Key& key);
  bool handle_menu(const Key& key);
  bool handle_search(const Key& key);
  bool recall(bool older);
  void search_before(std::size_t end);
  std::size_t word_start() const;

  Editor editor_;
  std::optional<Vim> vim_;
  PromptHistory history_;
  Suggest suggest_;

  std::vector<Suggestion> menu_;
  std::size_t chosen_ = 0;
  bool has_chosen_ = false;

  std::optional<std::size_t> recalled_;  // the entry of the history that is shown
  Editor put_aside_;                     // the draft, meanwhile
  std::optional<std::string> query_;     // during a search
  bool found_ = true;
};

}  // namespace adze::terminal

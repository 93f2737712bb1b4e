#include "hosts/terminal/input/composer.hpp"

#include "base/text.hpp"
#include "hosts/terminal/input/pasted_images.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {

bool Composer::handle(const Key& key) {
  if (query_ && handle_search(key)) return true;
  // Vim's Esc also leaves the insertion.
  if (!menu_.empty() && handle_menu(key) && !(vim_ && key.is("escape"))) return true;
  if (!vim_) return handle_plainly(key);
  const bool was_empty = empty();
  const auto passed = vim_->handle(key, editor_);
  if (!vim_->inserts()) menu_.clear();
  // With nothing to edit, Esc still interrupts at once.
  return passed ? handle_plainly(*passed) : !(was_empty && key.is("escape"));
}

void Composer::attach_image(const Path& file) {
  const std::size_t caret = editor_.caret();
  editor_.begin_change();
  if (caret > 0 && !contains(" \n", editor_.text().substr(caret - 1, 1))) editor_.replace_before_caret(caret, " ");
  editor_.insert_label("image", excerpt(file.filename().native(), 30), fmt::format("@\"{}\"", file.native()));
  editor_.replace_before_caret(editor_.caret(), " ");
}

bool Composer::handle_plainly(const Key& key) {
  // A command takes a path as a path.
  if (key.kind == Key::Kind::pasted && !editor_.text().starts_with('!')) {
    const std::vector<Path> images = images_named_by(key.text);
    for (const Path& image : images) attach_image(image);
    if (!images.empty()) return true;
  }
  if (key.does(Action::send) && editor_.caret() > 0 && editor_.text()[editor_.caret() - 1] == '\\') {
    editor_.replace_before_caret(editor_.caret() - 1, "\n");
    return true;
  }
  if (key.does(Action::search_history)) {
    put_aside_ = editor_;
    recalled_.reset();
    query_.emplace();
    found_ = true;
    menu_.clear();
    return true;
  }
  if (editor_.handle(key)) {
    refresh_menu();
    return true;
  }
  return (key.does(Action::up) || key.does(Action::down)) && recall(key.does(Action::up));
}

bool Composer::handle_menu(const Key& key) {
  if (key.does(Action::up)) {
    chosen_ = (chosen_ + menu_.size() - 1) % menu_.size();
    has_chosen_ = true;
  } else if (key.does(Action::down)) {
    chosen_ = (chosen_ + 1) % menu_.size();
    has_chosen_ = true;
  } else if (key.is("escape")) {
    menu_.clear();
  } else if (key.is("tab") || key.is("enter") || key.does(Action::send)) {
    const Suggestion entry = menu_[chosen_];
    const std::size_t start = word_start();
    const std::string typed = editor_.text().substr(start, editor_.caret() - start);
    menu_.clear();
    // Enter runs a command at once. It sends a mention as it is, unless the user is clearly on the way to this entry.
    const bool is_command = entry.text[0] == '/';
    if (!key.is("tab") && !is_command && (typed == entry.text || (entry.is_loose && !has_chosen_))) return false;
    const bool sends = !key.is("tab") && is_command;
    editor_.replace_before_caret(start, sends || entry.text.ends_with('/') ? entry.text : entry.text + ' ');
    if (entry.text.ends_with('/')) refresh_menu();
    return !sends;
  } else {
    return false;
  }
  return true;
}

bool Composer::handle_search(const Key& key) {
  const std::size_t all = history_.entries().size();
  if (key.kind == Key::Kind::typed || key.kind == Key::Kind::pasted) {
    *query_ += key.text;
    search_before(all);
  } else if (key.is("backspace")) {
    query_->erase(previous_grapheme(*query_, query_->size()));
    search_before(all);
  } else if (key.does(Action::search_history)) {
    search_before(recalled_.value_or(all));
  } else if (key.is("escape") || key.is("ctrl-c") || key.is("ctrl-g")) {
    editor_ = put_aside_;
    recalled_.reset();
    query_.reset();
  } else {
    query_.reset();
    return key.is("enter") || key.is("tab");
  }
  return true;
}

void Composer::search_before(std::size_t end) {
  const std::string wanted = ascii_lower(*query_);
  for (found_ = false; !found_ && end > 0;) found_ = ascii_lower(history_.entries()[--end]).contains(wanted);
  if (!found_) return;
  recalled_ = end;
  editor_.set_text(history_.entries()[end]);
}

bool Composer::recall(bool older) {
  const std::vector<std::string>& entries = history_.entries();
  const std::size_t shown = recalled_.value_or(entries.size());
  if (older ? shown == 0 : !recalled_) return true;
  if (!recalled_) put_aside_ = editor_;
  recalled_ = older ? shown - 1 : shown + 1;
  if (*recalled_ < entries.size()) {
    editor_.set_text(entries[*recalled_]);
  } else {
    editor_ = put_aside_;
    recalled_.reset();
  }
  return true;
}

std::size_t Composer::word_start() const {
  return std::string_view(editor_.text()).substr(0, editor_.caret()).find_last_of(" \n\t") + 1;
}

void Composer::refresh_menu() {
  const std::size_t start = word_start();
  const std::string_view word = std::string_view(editor_.text()).substr(start, editor_.caret() - start);
  const bool completes = word.starts_with('@') || (word.starts_with('/') && word.size() == editor_.text().size());
  menu_ = completes && !query_ ? suggest_(word) : std::vector<Suggestion>();
  chosen_ = 0;
  has_chosen_ = false;
}

void Composer::set_text(std::string_view text) {
  editor_.set_text(text);
  if (vim_) vim_->reset(editor_);
  menu_.clear();
  recalled_.reset();
  query_.reset();
}

std::string Composer::take() {
  std::string draft = text();
  if (recalled_ && !put_aside_.text().empty()) history_.add(put_aside_.whole_text());
  history_.add(draft);
  set_text("");
  return draft;
}

Line Composer::mark() const { return Line("❯ ", editor_.text().starts_with('!') ? style::caution : style::accent); }

Frame Composer::draw(Size size, std::string_view hint) const {
  Frame frame = editor_.draw(mark(), size);
  if (empty() && !query_ && frame.rows[0].width() + width_of(hint) < size.columns)
    frame.rows[0].add(hint, style::faint);
  return frame;
}

Lines Composer::draw_menu(Size size) const {
  if (query_) return {Line("  search history: ", style::faint).add(*query_, found_ ? style::strong : style::bad)};
  int column = 0;
  for (const Suggestion& entry : menu_) column = std::max(column, width_of(entry.text) + 4);
  const auto height = static_cast<std::size_t>(std::max(size.rows, 1));
  Lines rows;
  for (std::size_t i = chosen_ < height ? 0 : chosen_ + 1 - height; i < menu_.size() && rows.size() < height; ++i) {
    Line& row = rows.emplace_back(i == chosen_ ? "▸ " : "  ", style::accent);
    row.add(menu_[i].text, i == chosen_ ? style::strong : Style());
    if (!menu_[i].about.empty()) row.pad(column).add(menu_[i].about, i == chosen_ ? Style() : style::faint);
  }
  return rows;
}

}  // namespace adze::terminal

#include "hosts/terminal/input/editor.hpp"

#include <algorithm>

#include "base/result.hpp"
#include "base/text.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

constexpr std::size_t folded_paste_lines = 10;
constexpr std::size_t folded_paste_bytes = 1000;
// A draft is laid out for each key, so even one that the user asked to see is folded beyond this.
constexpr std::size_t folded_draft_bytes = 16384;

constexpr std::size_t most_undos = 200;

}  // namespace

bool Editor::handle(const Key& key) {
  const bool types = key.kind == Key::Kind::typed;
  const bool joins = std::exchange(in_word_, types && key.text != " ") && types;
  if (key.does(Action::undo)) {
    undo();
  } else if (const auto offset = destination(key)) {
    caret_ = *offset;
  } else {
    if (!joins && !holds_change_) begin_change();
    return edit(key);
  }
  return true;
}

void Editor::begin_change(bool holds) {
  holds_change_ = holds;
  if (!earlier_.empty() && earlier_.back().text == text_) earlier_.pop_back();
  if (earlier_.size() == most_undos) earlier_.erase(earlier_.begin());
  earlier_.push_back({text_, caret_});
}

void Editor::undo() {
  if (!earlier_.empty() && earlier_.back().text == text_) earlier_.pop_back();
  if (earlier_.empty()) return;
  if (text_ != after_undo_) undone_.clear();
  undone_.push_back({text_, caret_});
  after_undo_ = text_ = std::move(earlier_.back().text);
  caret_ = earlier_.back().caret;
  earlier_.pop_back();
}

bool Editor::redo() {
  if (undone_.empty() || text_ != after_undo_) return false;
  begin_change();
  after_undo_ = text_ = std::move(undone_.back().text);
  caret_ = undone_.back().caret;
  undone_.pop_back();
  return true;
}

bool Editor::edit(const Key& key) {
  using enum Action;
  if (key.kind == Key::Kind::typed) {
    replace_before_caret(caret_, key.text);
  } else if (key.kind == Key::Kind::pasted) {
    const bool is_long = key.text.size() > folded_paste_bytes || split_lines(key.text).size() > folded_paste_lines;
    is_long ? insert_folded(key.text) : replace_before_caret(caret_, key.text);
  } else if (key.does(new_line)) {
    replace_before_caret(caret_, "\n");
  } else if (key.does(delete_left) || key.does(delete_right)) {
    erase_to(step(key.does(delete_right)), false);
  } else if (key.does(cut_word_left) || key.does(cut_to_space) || key.does(cut_word_right)) {
    erase_to(word_edge(key.does(cut_word_right), key.does(cut_to_space)), true);
  } else if (key.does(cut_to_end)) {
    erase_to(std::max(this->line_end(caret_), step(true)), true);
  } else if (key.does(cut_to_start)) {
    erase_to(std::min(this->line_start(caret_), step(false)), true);
  } else if (key.does(yank)) {
    replace_before_caret(caret_, killed_);
  } else {
    return false;
  }
  return true;
}

std::optional<std::size_t> Editor::destination(const Key& key) const {
  if (key.does(Action::left) || key.does(Action::right)) return step(key.does(Action::right));
  if (key.does(Action::word_left) || key.does(Action::word_right))
    return word_edge(key.does(Action::word_right), false);
  if (key.does(Action::line_start)) return line_start(caret_);
  if (key.does(Action::line_end)) return line_end(caret_);
  if (key.does(Action::up) || key.does(Action::down)) return in_next_row(key.does(Action::down));
  return std::nullopt;
}

std::size_t Editor::step_from(std::size_t offset, bool forward) const {
  const std::string_view text = text_;
  for (const Fold& fold : folds_) {
    if (forward && text.substr(offset).starts_with(fold.label)) return offset + fold.label.size();
    if (!forward && text.substr(0, offset).ends_with(fold.label)) return offset - fold.label.size();
  }
  return forward ? next_grapheme(text, offset) : previous_grapheme(text, offset);
}

void Editor::replace(std::size_t begin, std::size_t end, std::string_view text) {
  caret_ = outside_folds(end, true);
  replace_before_caret(outside_folds(begin, false), text);
}

std::size_t Editor::word_edge(bool forward, bool up_to_space) const {
  const auto in_word = [&](unsigned char c) { return c >= 0x80 || (up_to_space ? c > ' ' : std::isalnum(c) != 0); };
  std::size_t at = caret_;
  for (const bool word : {false, true}) {
    while (forward && at < text_.size() && in_word(text_[at]) == word) ++at;
    while (!forward && at > 0 && in_word(text_[at - 1]) == word) --at;
  }
  return outside_folds(at, forward);
}

// Half a label would stand for nothing.
std::size_t Editor::outside_folds(std::size_t at, bool forward) const {
  for (const Fold& fold : folds_) {
    const std::size_t start = text_.rfind(fold.label, at);
    if (start < at && at < start + fold.label.size()) return forward ? start + fold.label.size() : start;
  }
  return at;
}

std::size_t Editor::line_start(std::size_t offset) const { return offset == 0 ? 0 : text_.rfind('\n', offset - 1) + 1; }

std::size_t Editor::line_end(std::size_t offset) const { return std::min(text_.find('\n', offset), text_.size()); }

// The place under or above the caret.
std::optional<std::size_t> Editor::in_next_row(bool down) const {
  const std::string_view text = text_;
  std::vector<std::size_t> starts;
  for (const std::string_view source : split(text, '\n')) {
    const Line line = Line(source).hang();
    // Offsets into what is shown hold for the text only where no character was replaced.
    const bool as_shown = line.text().size() == source.size() && !source.contains('\t');
    for (const RowStart& start : as_shown ? row_starts(line, width_) : std::vector<RowStart>(1)) {
      starts.push_back(source.data() - text.data() + start.offset);
    }
  }
  const auto row = std::ranges::upper_bound(starts, caret_) - 1;
  if (down ? row + 1 == starts.end() : row == starts.begin()) return std::nullopt;
  const auto target = down ? row + 1 : row - 1;
  const std::size_t end = target + 1 == starts.end() ? text.size() + 1 : target[1];
  std::size_t at = *target;
  for (int columns = width_of(text.substr(*row, caret_ - *row)); at < text.size();) {
    const std::size_t next = next_grapheme(text, at);
    columns -= grapheme_width(text.substr(at, next - at));
    if (columns < 0 || next >= end) break;
    at = next;
  }
  return outside_folds(at, false);
}

void Editor::erase_to(std::size_t offset, bool remember) {
  const std::size_t begin = std::min(offset, caret_);
  const std::size_t size = std::max(offset, caret_) - begin;
  if (remember && size > 0) killed_ = text_.substr(begin, size);
  text_.erase(begin, size);
  caret_ = begin;
}

void Editor::replace_before_caret(std::size_t begin, std::string_view text) {
  text_.replace(begin, caret_ - begin, text);
  caret_ = begin + text.size();
}

void Editor::insert_folded(std::string_view text) {
  const std::size_t lines = split_lines(text).size();
  const std::string size = lines > 1 ? counted(lines, "line") : byte_size(text.size());
  insert_label("paste", size, std::string(text));
}

void Editor::insert_label(std::string_view kind, std::string_view about, std::string text) {
  folds_.push_back({fmt::format("[{} {}: {}]", kind, folds_.size() + 1, about), std::move(text)});
  replace_before_caret(caret_, folds_.back().label);
}

std::string Editor::whole_text() const {
  std::string whole;
  for (std::string_view rest = text_; !rest.empty();) {
    const auto fold = std::ranges::find_if(folds_, [&](const Fold& one) { return rest.starts_with(one.label); });
    const std::string_view part = fold != folds_.end() ? fold->label : rest.substr(0, rest.find('[', 1));
    whole += fold != folds_.end() ? fold->text : part;
    rest.remove_prefix(part.size());
  }
  return whole;
}

void Editor::set_text(std::string_view text) {
  text_.clear();
  caret_ = 0;
  earlier_.clear();
  undone_.clear();
  in_word_ = false;
  selection_ = {};
  if (std::ranges::none_of(folds_, [&](const Fold& fold) { return killed_.contains(fold.label); })) folds_.clear();
  text.size() > folded_draft_bytes ? insert_folded(text) : replace_before_caret(0, text);
}

Frame Editor::draw(const Line& mark, Size size) const {
  const int indent = size.columns >= mark.width() + 2 ? mark.width() : 0;
  const int width = size.columns - indent;
  Frame frame;
  const auto add_row = [&]() -> Line& {
    return frame.rows.emplace_back(frame.rows.empty() && indent > 0 ? mark : Line().pad(indent));
  };
  for (const std::string_view text : split(text_, '\n')) {
    const std::size_t begin = text.data() - text_.data();
    const bool has_caret = caret_ >= begin && caret_ <= begin + text.size();
    const std::size_t caret = has_caret ? Line(text.substr(0, caret_ - begin)).without_tabs().text().size() : 0;
    const auto place = [&](std::size_t offset) { return std::clamp(offset, begin, begin + text.size()) - begin; };
    const std::size_t first = place(selection_.first);
    const std::size_t last = place(selection_.second);
    const Line line = Line(text.substr(0, first))
                          .add(text.substr(first, last - first), {.inverse = true})
                          .add(text.substr(last))
                          .hang()
                          .without_tabs();
    const std::vector<RowStart> starts = row_starts(line, width);
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const std::size_t start = starts[i].offset;
      if (has_caret && caret >= start) {
        frame.cursor = {frame.height(), indent + width_of(std::string_view(line.text()).substr(start, caret - start))};
      }
      add_row().add(line, start, i + 1 < starts.size() ? starts[i + 1].offset : line.text().size());
    }
    if (has_caret && frame.cursor->column >= size.columns) {
      frame.cursor = {frame.height(), indent};
      add_row();
    }
  }
  frame.fit(size.rows);
  return frame;
}

}  // namespace adze::terminal

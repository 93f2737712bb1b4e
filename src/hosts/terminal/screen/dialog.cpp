#include "hosts/terminal/screen/dialog.hpp"

#include <re2/re2.h>
#include <deque>

#include "base/result.hpp"
#include "base/text.hpp"
#include "hosts/terminal/text/wrap.hpp"

namespace adze::terminal {
namespace {

Lines question_lines(std::string_view question) { return prose(question, style::strong, Line("? ", style::accent)); }

}  // namespace

Lines Choice::introduce(Size size) {
  Lines lines = question_lines(spec_.question);
  in_scrollback_ = std::ssize(wrap(lines, size.columns)) > size.rows / 4;
  return in_scrollback_ ? lines : Lines();
}

Frame Choice::draw_entry(std::size_t index, int width, bool ready) const {
  const bool here = index == at_ && ready;
  const Style style = !ready ? style::faint : here ? style::strong : Style();
  Line mark(index == at_ ? "❯ " : "  ", here ? style::accent : style);
  if (!spec_.searchable) mark.add(index < 9 ? fmt::format("{} ", index + 1) : "  ", here ? style : style::faint);
  if (index == spec_.options.size()) {
    Frame frame = free_.draw(mark, {width, 3});
    if (free_.text().empty()) frame.rows[0].add("Something else: type it", style::faint);
    if (!here) frame.cursor.reset();
    return frame;
  }
  if (spec_.multiple) mark.add(ticked_[index] ? "[x] " : "[ ] ", style);
  Line line = Line(mark).add(excerpt(spec_.options[index], 1000), style).hang(mark.width());
  if (index >= spec_.remarks.size()) return {wrap(line, width)};
  int column = 0;
  for (const std::string& option : spec_.options)
    column = std::max(column, std::min(Line(option).width(), width * 2 / 3));
  line = clip(line, mark.width() + column);
  line.pad(mark.width() + column + 2).add(excerpt(spec_.remarks[index], 400), style::faint);
  return {{line}};
}

Frame Choice::draw(Size size, bool ready) const {
  Frame frame;
  if (!in_scrollback_) frame.rows = wrap(question_lines(spec_.question), size.columns);
  if (spec_.searchable) frame.add(free_.draw(Line("  Search: ", style::faint), {size.columns, 1}));
  const std::vector<std::size_t> visible = shown();
  Lines preview;
  if (at_ < spec_.previews.size() && !visible.empty())
    preview = wrap(prose(spec_.previews[at_], style::faint, Line("  │ ", style::faint)), size.columns);
  preview.resize(std::min<std::size_t>(preview.size(), size.rows / 5));

  // The entries around the current one, as many as fit.
  const int room = std::clamp(size.rows - frame.height() - static_cast<int>(preview.size()) - 1, 1, 12);
  const auto current = std::ranges::find(visible, at_);
  auto first = current;
  int height = draw_entry(at_, size.columns, ready).height();
  while (first != visible.begin() && (height += draw_entry(first[-1], size.columns, ready).height()) <= room) --first;
  Frame list;
  for (auto index = first; index != visible.end(); ++index) {
    Frame entry = draw_entry(*index, size.columns, ready);
    if (index > current && list.height() + entry.height() > room) break;
    list.add(std::move(entry));
  }
  if (visible.empty()) list.rows.emplace_back("  Nothing fits.", style::faint);
  std::ranges::move(preview, std::back_inserter(list.rows));
  const auto caret = frame.cursor;
  frame.add(std::move(list));
  if (spec_.searchable) frame.cursor = caret;
  frame.rows.emplace_back(
      spec_.multiple ? "  ↑↓ move · Space ticks · Enter answers" : "  ↑↓ move · Enter chooses · Esc cancels",
      style::faint);
  return frame;
}

std::vector<std::size_t> Choice::shown() const {
  const std::string typed = spec_.searchable ? free_.whole_text() : "";
  std::deque<RE2> words;
  for (const std::string_view word : split(typed, ' ')) {
    if (!word.empty()) words.emplace_back("(?i)" + RE2::QuoteMeta(std::string(word)), RE2::Quiet);
  }
  std::vector<std::size_t> indexes;
  for (std::size_t i = 0; i < entries(); ++i) {
    std::string text;
    for (const auto* texts : {&spec_.options, &spec_.remarks, &spec_.previews})
      text += i < texts->size() ? (*texts)[i] + ' ' : "";
    if (std::ranges::all_of(words, [&](const RE2& word) { return RE2::PartialMatch(text, word); }))
      indexes.push_back(i);
  }
  return indexes;
}

Dialog::Step Choice::search(const Key& key) {
  const int move = key.is("up") || key.is("ctrl-p") ? -1 : key.is("down") || key.is("ctrl-n") || key.is("tab") ? 1 : 0;
  if (move == 0 && !key.is("enter") && !free_.handle(key)) return Step::ignored;
  const std::vector<std::size_t> visible = shown();
  if (visible.empty()) return Step::taken;
  if (key.is("enter")) return Step::answered;
  const auto place = std::ranges::find(visible, at_) - visible.begin();
  at_ = visible[move == 0 ? 0 : (place + std::ssize(visible) + move) % std::ssize(visible)];
  return Step::taken;
}

Dialog::Step Choice::handle(const Key& key) {
  if (spec_.searchable) return search(key);
  const bool typed = key.kind == Key::Kind::typed;
  const auto digit = typed && !writing() ? parse_integer(key.text).value_or(0) : 0;
  if (key.is("enter")) return answers().empty() ? Step::taken : Step::answered;
  if (key.is("up") || key.is("ctrl-p")) {
    at_ = (at_ + entries() - 1) % entries();
  } else if (key.is("down") || key.is("ctrl-n") || key.is("tab")) {
    at_ = (at_ + 1) % entries();
  } else if (digit >= 1 && std::cmp_less_equal(digit, entries())) {
    at_ = static_cast<std::size_t>(digit - 1);
    if (spec_.multiple && !writing()) ticked_[at_].flip();
  } else if (typed && key.text == " " && spec_.multiple && !writing()) {
    ticked_[at_].flip();
  } else if (spec_.free_answer && (writing() || key.kind != Key::Kind::named) && free_.handle(key)) {
    at_ = spec_.options.size();
  } else if (const auto named = typed && !spec_.unasked ? next_starting_with(key.text) : std::nullopt) {
    at_ = *named;
  } else {
    return Step::ignored;
  }
  return Step::taken;
}

// So that `n` and Enter never mean yes.
std::optional<std::size_t> Choice::next_starting_with(std::string_view letter) const {
  for (std::size_t step = 1; step <= spec_.options.size(); ++step) {
    const std::size_t index = (at_ + step) % spec_.options.size();
    if (ascii_lower(spec_.options[index]).starts_with(ascii_lower(letter))) return index;
  }
  return std::nullopt;
}

std::vector<std::string> Choice::answers() const {
  std::vector<std::string> chosen;
  for (std::size_t i = 0; i < ticked_.size(); ++i) {
    if (ticked_[i]) chosen.push_back(spec_.options[i]);
  }
  const std::string written(trim(free_.whole_text()));
  if (!written.empty() && (writing() || spec_.multiple)) chosen.push_back(written);
  if (chosen.empty() && !writing()) chosen.push_back(spec_.options[at_]);
  return chosen;
}

Frame TextEntry::draw(Size size, bool /*ready*/) const {
  Frame frame{wrap(question_lines(question_), size.columns)};
  Editor masked;
  masked.set_text(std::string(std::min<std::size_t>(editor_.whole_text().size(), 32), '*'));
  frame.add((shown_ == Shown::masked ? masked : editor_).draw(Line("❯ ", style::accent), {size.columns, 3}));
  frame.rows.emplace_back("  Enter accepts · Esc cancels", style::faint);
  return frame;
}

Dialog::Step TextEntry::handle(const Key& key) {
  if (key.is("enter")) return text().empty() ? Step::taken : Step::answered;
  return editor_.handle(key) ? Step::taken : Step::ignored;
}

std::string TextEntry::text() const { return std::string(trim(editor_.whole_text())); }

void DialogQueue::remove(const std::shared_ptr<Dialog>& dialog) {
  if (dialog == front()) {
    ready_at_ = never;
    engaged_ = false;
  }
  std::erase(dialogs_, dialog);
}

std::shared_ptr<Dialog> DialogQueue::open_next(Clock::time_point now, bool typing) {
  if (dialogs_.empty() || ready_at_ != never) return nullptr;
  engaged_ = !front()->unasked() && !typing;
  ready_at_ = engaged_ ? now : now + silence;
  return front();
}

Dialog::Step DialogQueue::handle(const Key& key, Clock::time_point now) {
  const Dialog::Step step = now >= ready_at_ ? front()->handle(key) : Dialog::Step::ignored;
  if (step != Dialog::Step::ignored) {
    engaged_ = true;
    return step;
  }
  note_typing(now);
  return engaged_ && !key.is("escape") && !key.is("ctrl-c") ? Dialog::Step::taken : step;
}

void DialogQueue::note_typing(Clock::time_point now) {
  if (ready_at_ != never && !engaged_) ready_at_ = now + silence;
}

}  // namespace adze::terminal

#include "hosts/terminal/input/vim.hpp"

#include "base/text.hpp"
#include "hosts/terminal/input/vim_motions.hpp"

namespace adze::terminal {
namespace {

constexpr std::size_t longest_repetition = 65536;

bool is_one_of(std::string_view keys, std::string_view set) { return keys.size() == 1 && set.contains(keys[0]); }

// Other names for an operator with a motion.
std::string_view spelled_out(std::string_view keys) {
  using Row = std::pair<std::string_view, std::string_view>;
  constexpr auto rows = std::to_array<Row>(
      {{"x", "dl"}, {"X", "dh"}, {"D", "d$"}, {"C", "c$"}, {"s", "cl"}, {"S", "c_"}, {"Y", "y_"}, {"~", "~l"}});
  const auto* row = std::ranges::find(rows, keys, &Row::first);
  return row == rows.end() ? "" : row->second;
}

void join_lines(std::size_t joins, Editor& editor) {
  for (; joins > 0; --joins) {
    const std::size_t end = editor.line_end(editor.caret());
    if (end == editor.text().size()) return;
    editor.replace(end, std::min(editor.text().find_first_not_of(" \t", end + 1), editor.text().size()), " ");
    editor.move_to(end);
  }
}

// `operation` is `u`, `U` or `~`.
std::string in_other_case(std::string text, char operation) {
  for (char& each : text) {
    const auto byte = static_cast<unsigned char>(each);
    if ((operation != 'u' && std::islower(byte) != 0) || (operation != 'U' && std::isupper(byte) != 0)) each ^= ' ';
  }
  return text;
}

}  // namespace

void Vim::reset(Editor& editor) {
  insertion_ = {};
  mode_ = Mode::insert;
  typed_.clear();
  keys_.clear();
  changes_ = false;
  editor.begin_change(true);
}

std::optional<Key> Vim::handle(const Key& key, Editor& editor) {
  // Esc and a quick key after it arrive as Alt with that key.
  if (key.kind == Key::Kind::named && key.text.starts_with("alt-") && key.text.size() == 5) {
    handle({Key::Kind::named, "escape"}, editor);
    return handle({Key::Kind::typed, key.text.substr(4)}, editor);
  }
  if (key.is("escape") && mode_ == Mode::normal && typed_.empty()) return key;
  if (mode_ != Mode::insert && key.is("backspace")) return handle({Key::Kind::typed, "h"}, editor);
  if (mode_ == Mode::normal && key.is("ctrl-r") && editor.redo()) return settle(editor), std::nullopt;
  if (mode_ == Mode::normal && typed_.empty()) keys_.clear();
  if (mode_ != Mode::insert || changes_) keys_.push_back(key);

  std::optional<Key> passed;
  if (key.is("escape")) {
    if (mode_ == Mode::insert) end_insertion(editor);
    mode_ = Mode::normal;
    typed_.clear();
  } else if (mode_ == Mode::insert || key.kind != Key::Kind::typed) {
    typed_.clear();
    if (mode_ != Mode::insert) editor.begin_change();
    if (const std::size_t caret = editor.caret(); insertion_.overwrites && key.kind == Key::Kind::typed)
      editor.replace(caret, std::min(editor.step_from(caret, true), editor.line_end(caret)), "");
    return key;
  } else {
    typed_ += key.text;
    const auto command = parse();
    if (!command) return std::nullopt;
    const std::string keys(command->keys);
    typed_.clear();
    passed = carry_out({command->count, command->operation, keys}, editor);
  }
  if (mode_ == Mode::normal && std::exchange(changes_, false)) last_change_ = keys_;
  settle(editor);
  return passed;
}

void Vim::end_insertion(Editor& editor) {
  const auto [start, count, opens_lines, overwrites] = std::exchange(insertion_, {});
  const std::string typed = editor.caret() > start ? editor.text().substr(start, editor.caret() - start) : "";
  for (std::size_t left = count; left > 1 && editor.text().size() < longest_repetition; --left)
    editor.replace_before_caret(editor.caret(), opens_lines ? '\n' + typed : typed);
  editor.move_to(std::max(editor.step_from(editor.caret(), false), editor.line_start(editor.caret())));
}

std::optional<Vim::Command> Vim::parse() const {
  Command command{.keys = typed_};
  std::string_view& rest = command.keys;
  const auto take_count = [&] {
    const std::size_t digits = rest.starts_with('0') ? 0 : std::min(rest.find_first_not_of("0123456789"), rest.size());
    if (digits > 0)
      command.count =
          std::min<std::size_t>(std::max<std::size_t>(command.count, 1) *
                                    parse_integer(rest.substr(0, std::min<std::size_t>(digits, 4))).value_or(1),
                                999);
    rest.remove_prefix(digits);
  };
  take_count();
  const bool sets_case = rest.starts_with('g') && is_one_of(rest.substr(1, 1), "uU~");
  if (sets_case) rest.remove_prefix(1);
  if (mode_ == Mode::normal && (sets_case || is_one_of(rest.substr(0, 1), "dcy"))) {
    command.operation = rest[0];
    rest.remove_prefix(1);
    take_count();
  }
  const bool takes_object = command.operation != '\0' || mode_ != Mode::normal;
  if (rest.empty() || is_one_of(rest, "fFtTrg") || (takes_object && is_one_of(rest, "ia"))) return std::nullopt;
  return command;
}

std::optional<Key> Vim::carry_out(Command command, Editor& editor) {
  const bool selects = mode_ != Mode::normal;
  if (const std::string_view whole = command.operation == '\0' ? spelled_out(command.keys) : ""; !whole.empty())
    command = {command.count, whole[0], whole.substr(1)};
  if (selects && is_one_of(command.keys, "dcyuU")) command.operation = command.keys[0];
  const std::string_view keys = command.keys;
  if (command.operation != '\0') {
    const auto range = selects ? selection(editor) : range_of(command, editor);
    mode_ = Mode::normal;
    if (range) operate(command.operation, *range, editor);
  } else if (is_one_of(keys, "jk")) {
    return move_by_lines(command, editor);
  } else if (keys == "u") {
    for (std::size_t left = std::max<std::size_t>(command.count, 1); left > 0; --left)
      editor.handle(Key::doing(Action::undo));
  } else if (is_one_of(keys, "vV")) {
    const Mode wanted = keys == "v" ? Mode::visual : Mode::visual_lines;
    if (!selects) anchor_ = editor.caret();
    mode_ = mode_ == wanted ? Mode::normal : wanted;
  } else if (keys == "." && !selects) {
    repeat(command.count, editor);
  } else if (selects && keys.size() == 2 && is_one_of(keys.substr(0, 1), "ia")) {
    const auto object = vim_object(editor, keys, command.count);
    if (object) anchor_ = object->first;
    if (object) editor.move_to(std::max(anchor_, editor.step_from(object->second, false)));
  } else if (!(selects ? change_selection(keys, editor) : change(command, editor))) {
    if (const auto range = range_of(command, editor)) editor.move_to(range->end);
  }
  return std::nullopt;
}

// The changes that take no motion. False for other keys.
bool Vim::change(const Command& command, Editor& editor) {
  const char key = command.keys[0];
  if (!std::string_view("iaIAoOpPrRJ").contains(key)) return false;
  const std::size_t count = std::max<std::size_t>(command.count, 1);
  const std::size_t caret = editor.caret();
  const std::size_t end = editor.line_end(caret);
  editor.begin_change(true);
  changes_ = true;
  if (key == 'p' || key == 'P') {
    put(key == 'p', count, editor);
  } else if (key == 'r') {
    std::string same;
    std::size_t to = caret;
    for (std::size_t left = count; left > 0; --left, to = editor.step_from(to, true)) {
      if (to == end) return true;
      same += command.keys.substr(1);
    }
    editor.replace(caret, to, same);
    editor.move_to(editor.step_from(editor.caret(), false));
  } else if (key == 'J') {
    join_lines(std::max<std::size_t>(count, 2) - 1, editor);
  } else {
    const std::size_t start = editor.line_start(caret);
    mode_ = Mode::insert;
    editor.move_to(key == 'a'                 ? std::min(editor.step_from(caret, true), end)
                   : key == 'I'               ? vim_motion(editor, "^", 0)->to
                   : key == 'A' || key == 'o' ? end
                   : key == 'O'               ? start
                                              : caret);
    if (key == 'o' || key == 'O') editor.replace_before_caret(editor.caret(), "\n");
    if (key == 'O') editor.move_to(start);
    insertion_ = {editor.caret(), count, key == 'o' || key == 'O', key == 'R'};
  }
  return true;
}

// False for other keys.
bool Vim::change_selection(std::string_view keys, Editor& editor) {
  if (keys == "o") {
    editor.move_to(std::exchange(anchor_, editor.caret()));
    return true;
  }
  if (!is_one_of(keys.substr(0, 1), "pPrJ")) return false;
  const Range range = selection(editor);
  const std::string covered = editor.text().substr(range.begin, range.end - range.begin);
  mode_ = Mode::normal;
  editor.begin_change(true);
  if (keys == "J") {
    editor.move_to(range.begin);
    join_lines(std::max<std::size_t>(std::ranges::count(covered, '\n'), 1), editor);
    return true;
  }
  std::string text = keys[0] == 'r' ? "" : held_;
  for (std::size_t at = range.begin; keys[0] == 'r' && at < range.end; at = editor.step_from(at, true))
    text += editor.text()[at] == '\n' ? "\n" : keys.substr(1);
  editor.replace(range.begin, range.end, text);
  editor.move_to(keys[0] == 'r' ? range.begin : std::max(range.begin, editor.step_from(editor.caret(), false)));
  if (keys == "p") std::tie(held_, held_lines_) = std::pair(covered, range.lines);
  return true;
}

// Where the draft has no further line, it goes by rows, and then on into the history.
std::optional<Key> Vim::move_by_lines(const Command& command, Editor& editor) const {
  const auto motion = vim_motion(editor, command.keys, command.count);
  if (!motion) {
    const Key key = Key::doing(command.keys == "j" ? Action::down : Action::up);
    return editor.handle(key) || command.count > 0 || mode_ != Mode::normal ? std::nullopt : std::optional(key);
  }
  std::size_t to = motion->to;
  for (std::size_t at = editor.line_start(editor.caret()); at < editor.caret(); at = editor.step_from(at, true))
    to = std::min(editor.step_from(to, true), editor.line_end(motion->to));
  editor.move_to(to);
  return std::nullopt;
}

// Without an operator, it ends where the motion leads.
std::optional<Vim::Range> Vim::range_of(const Command& command, const Editor& editor) {
  const std::size_t caret = editor.caret();
  std::string keys(command.keys);
  if (keys.size() == 2 && is_one_of(keys.substr(0, 1), "ia")) {
    const auto object = vim_object(editor, keys, command.count);
    return object ? std::optional(Range{object->first, object->second, keys[1] == 'p'}) : std::nullopt;
  }
  if (is_one_of(keys.substr(0, 1), "fFtT")) last_search_ = keys;
  if (is_one_of(keys, ";,") && !last_search_.empty())
    keys = static_cast<char>(last_search_[0] ^ (keys == "," ? ' ' : 0)) + last_search_.substr(1);
  if (keys[0] == command.operation) keys = "_";
  auto motion = vim_motion(editor, keys, command.count);
  // A repeated `t` would find the character that it stands before.
  if (motion && motion->to == caret && is_one_of(command.keys, ";,")) motion = vim_motion(editor, keys, 2);
  if (!motion) return std::nullopt;
  if (command.operation == '\0') return Range{caret, motion->to};

  Range range{std::min(caret, motion->to), std::max(caret, motion->to), motion->kind == Motion::Kind::by_lines};
  if (motion->kind == Motion::Kind::inclusive) range.end = editor.step_from(range.end, true);
  // An operator on words stops at the line's end, and `cw` leaves the space after the last one.
  const std::string_view covered = std::string_view(editor.text()).substr(caret, range.end - caret);
  if (is_one_of(keys, "wW") && !trim(covered).empty()) {
    const std::size_t last = covered.find_last_not_of(" \t\n") + 1;
    range.end = command.operation == 'c' ? caret + last : std::min(range.end, editor.line_end(caret + last));
  }
  return range;
}

Vim::Range Vim::selection(const Editor& editor) const {
  const std::size_t anchor = std::min(anchor_, editor.text().size());
  const std::size_t begin = std::min(anchor, editor.caret());
  const std::size_t last = std::max(anchor, editor.caret());
  return mode_ == Mode::visual_lines ? Range{editor.line_start(begin), editor.line_end(last), true}
                                     : Range{begin, editor.step_from(last, true)};
}

void Vim::operate(char operation, Range range, Editor& editor) {
  if (range.lines) range = {editor.line_start(range.begin), editor.line_end(range.end), true};
  std::string covered = editor.text().substr(range.begin, range.end - range.begin);
  const bool sets_case = is_one_of({&operation, 1}, "uU~");
  if (!sets_case && (range.lines || !covered.empty())) std::tie(held_, held_lines_) = std::pair(covered, range.lines);
  if (operation == 'y') return editor.move_to(range.lines ? editor.caret() : range.begin);

  editor.begin_change(true);
  changes_ = true;
  if (sets_case) {
    editor.replace(range.begin, range.end, in_other_case(covered, operation));
    return operation == '~' ? void() : editor.move_to(range.begin);
  }
  if (operation == 'c') mode_ = Mode::insert;
  const bool takes_lines = operation == 'd' && range.lines;
  if (takes_lines) range.end < editor.text().size() ? ++range.end : range.begin -= range.begin > 0 ? 1 : 0;
  editor.replace(range.begin, range.end, "");
  if (takes_lines) editor.move_to(vim_motion(editor, "^", 0)->to);
}

void Vim::put(bool after, std::size_t count, Editor& editor) const {
  constexpr std::size_t most_bytes = 16384;
  std::string text;
  for (; count > 0 && text.size() < most_bytes; --count)
    text += !held_lines_ ? held_ : after ? '\n' + held_ : held_ + '\n';
  const std::size_t caret = editor.caret();
  const std::size_t end = editor.line_end(caret);
  const std::size_t at = held_lines_ ? (after ? end : editor.line_start(caret))
                         : after     ? std::min(editor.step_from(caret, true), end)
                                     : caret;
  editor.replace(at, at, text);
  editor.move_to(held_lines_ ? at + (after ? 1 : 0) : std::max(at, editor.step_from(editor.caret(), false)));
}

void Vim::repeat(std::size_t count, Editor& editor) {
  std::vector<Key> keys = last_change_;
  // A count takes the place of the change's own.
  if (count > 0) {
    const auto is_digit = [](const Key& key) { return key.text.find_first_not_of("0123456789") == std::string::npos; };
    keys.erase(keys.begin(), std::ranges::find_if_not(keys, is_digit));
    if (keys.size() > 1 && is_one_of(keys[0].text, "dc") && keys[1].text != "0")
      keys.erase(keys.begin() + 1, std::find_if_not(keys.begin() + 1, keys.end(), is_digit));
    if (!keys.empty()) keys.insert(keys.begin(), {Key::Kind::typed, std::to_string(count)});
  }
  if (editor.text().size() >= longest_repetition) return;
  for (const Key& key : keys) {
    if (const auto passed = handle(key, editor)) editor.handle(*passed);
  }
}

// Outside of insertion the caret stands on a character, and never behind a line's last one.
void Vim::settle(Editor& editor) const {
  const std::size_t caret = editor.caret();
  if (mode_ != Mode::insert && caret == editor.line_end(caret) && caret > editor.line_start(caret))
    editor.move_to(editor.step_from(caret, false));
  const Range range = mode_ == Mode::visual || mode_ == Mode::visual_lines ? selection(editor) : Range();
  editor.select(range.begin, range.end);
}

}  // namespace adze::terminal

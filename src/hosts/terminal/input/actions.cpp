#include "hosts/terminal/input/actions.hpp"

#include "base/text.hpp"

namespace adze::terminal {
namespace {

struct ActionRow {
  std::string_view name;
  std::string_view keys;
  std::string_view help;
};

// In the order of the enumeration.
constexpr auto action_rows = std::to_array<ActionRow>({
    {"send", "enter", "Send; during a turn, steer it"},
    {"queue", "tab", "During a turn, queue for afterwards"},
    {"interrupt", "escape", "Interrupt; twice, go back to an earlier prompt"},
    {"cancel", "ctrl-c"},
    {"next_mode", "shift-tab", "Next mode"},
    {"new_line", "shift-enter alt-enter ctrl-j", "New line; so is Enter after a backslash"},
    {"up", "up ctrl-p", "Earlier prompts, or take a queued one back"},
    {"down", "down ctrl-n"},
    {"search_history", "ctrl-r", "Search earlier prompts"},
    {"undo", "ctrl-_ ctrl-shift-_ ctrl-shift-- ctrl-- ctrl-/", "Undo in the draft"},
    {"paste_image", "ctrl-v", "Attach the image on the clipboard"},
    {"edit_externally", "ctrl-g", "Write in $EDITOR"},
    {"show_result", "ctrl-o", "Show a result whole"},
    {"background", "ctrl-b", "Move the running command to the background"},
    {"show_reasoning", "ctrl-t", "Hide or show reasoning"},
    {"suspend", "ctrl-z"},
    {"quit", "ctrl-d", "Leave"},
    {"left", "left ctrl-b"},
    {"right", "right ctrl-f"},
    {"word_left", "alt-b alt-left ctrl-left"},
    {"word_right", "alt-f alt-right ctrl-right"},
    {"line_start", "home ctrl-a"},
    {"line_end", "end ctrl-e"},
    {"delete_left", "backspace shift-backspace ctrl-h"},
    {"delete_right", "delete ctrl-d"},
    {"cut_word_left", "alt-backspace ctrl-backspace"},
    {"cut_to_space", "ctrl-w"},
    {"cut_word_right", "alt-d ctrl-delete"},
    {"cut_to_start", "ctrl-u"},
    {"cut_to_end", "ctrl-k"},
    {"yank", "ctrl-y"},
});
static_assert(action_rows.size() == std::to_underlying(Action::yank) + 1);

// In the decoder's spelling; empty for what is no key, or one that types.
std::string key_named(std::string_view given) {
  std::string rest = ascii_lower(trim(given));
  std::string name;
  for (const std::string modifier : {"ctrl", "alt", "shift"}) {
    for (const char joint : {'-', '+'}) {
      if (const std::size_t at = rest.find(modifier + joint); at != std::string::npos) {
        rest.erase(at, modifier.size() + 1);
        name += modifier + '-';
      }
    }
  }
  rest = rest == "esc" ? "escape" : rest == "space" ? " " : rest;
  const auto named = split(
      "enter tab escape backspace delete insert up down left right home end pageup pagedown f1 f2 f3 f4 f5 f6 f7 f8 f9 "
      "f10 f11 f12",
      ' ');
  return std::ranges::count(named, rest) > 0 || (rest.size() == 1 && !name.empty() && name != "shift-") ? name + rest
                                                                                                        : "";
}

}  // namespace

const Keymap& Keymap::defaults() {
  static const Keymap map = with(Json()).value();
  return map;
}

Result<Keymap> Keymap::with(const Json& bindings) {
  Keymap map;
  std::vector<std::string> names;
  for (const ActionRow& row : action_rows) {
    const auto keys = split(row.keys, ' ');
    map.keys_.emplace_back(keys.begin(), keys.end());
    names.emplace_back(row.name);
  }
  for (const auto& [action, given] : members_of(bindings)) {
    const auto found = std::ranges::find(names, action);
    if (found == names.end())
      return fail(Code::invalid_arguments, "terminal.keys has no action `{}`. There are: {}.", excerpt(action, 40),
                  join(names, ", "));
    std::vector<std::string> keys;
    for (const Json& each : given.is_array() ? list_of(given) : Json::array_t{given}) {
      if (keys.emplace_back(key_named(text_of(each))).empty())
        return fail(Code::invalid_arguments, R"(terminal.keys.{}: {} is no key such as "ctrl-x" or "alt-enter".)",
                    action, excerpt(dump(each), 40));
      for (auto& others : map.keys_) std::erase(others, keys.back());
    }
    map.keys_[found - names.begin()] = std::move(keys);
  }
  return map;
}

Actions Keymap::of(std::string_view key) const {
  Actions actions = 0;
  for (std::size_t action = 0; action < keys_.size(); ++action)
    actions |= std::ranges::count(keys_[action], key) > 0 ? Actions{1} << action : 0;
  return actions;
}

std::string Keymap::label(Action action) const {
  const auto& keys = keys_[std::to_underlying(action)];
  std::string name = keys.empty() ? "" : replace_all(replace_all(keys.front(), "escape", "esc"), " ", "space");
  for (std::size_t at = 0; at < name.size(); ++at)
    name[at] = at == 0 || name[at - 1] == '-' ? static_cast<char>(std::toupper(name[at])) : name[at];
  return name;
}

std::vector<std::pair<std::string, std::string_view>> Keymap::help() const {
  std::vector<std::pair<std::string, std::string_view>> lines;
  for (std::size_t action = 0; action < keys_.size(); ++action) {
    if (!action_rows[action].help.empty() && !keys_[action].empty())
      lines.emplace_back(label(static_cast<Action>(action)), action_rows[action].help);
  }
  return lines;
}

}  // namespace adze::terminal

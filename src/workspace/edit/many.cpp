#include "workspace/edit/many.hpp"

#include <bitset>

#include "base/text.hpp"

namespace adze {
namespace {

struct Swap {
  std::string old_text;
  std::string new_text;
  std::size_t turn = 0;  // among the replacements
  std::size_t at = std::string::npos;
};

// Finds any of many texts, of which none is the start of another.
class OldTexts {
 public:
  OldTexts(std::vector<Swap>& sorted, std::size_t effort) : sorted_(sorted), effort_(effort) {
    for (const Swap& swap : sorted) starts_[pair_at(swap.old_text)] = true;
  }

  // False when `accept` was, or the text repeats itself so much that this would be slow.
  bool visit(std::string_view text, const std::function<bool(Swap&, std::size_t)>& accept) {
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
      const std::string_view rest = text.substr(at);
      if (!starts_[pair_at(rest)]) continue;
      const auto next = std::ranges::upper_bound(sorted_, rest, std::less<>(), &Swap::old_text);
      if (next == sorted_.begin()) continue;
      const auto same = static_cast<std::size_t>(std::ranges::mismatch(next[-1].old_text, rest).in2 - rest.begin());
      if (same > effort_ || (same == next[-1].old_text.size() && !accept(next[-1], at))) return false;
      effort_ -= same;
    }
    return true;
  }

 private:
  static std::size_t pair_at(std::string_view text) {
    return static_cast<unsigned char>(text[0]) << 8 | static_cast<unsigned char>(text[1]);
  }

  std::vector<Swap>& sorted_;
  std::bitset<65536> starts_;
  std::size_t effort_;
};

// Whether the old text of a later swap then reaches into or across the new text of `placed[index]`.
bool makes_later_text(OldTexts& old_texts, std::string_view text, std::span<const Swap* const> placed,
                      std::size_t index, std::size_t reach) {
  const auto now = [&](const Swap* swap) -> const std::string& {
    return swap->turn <= placed[index]->turn ? swap->new_text : swap->old_text;
  };
  const auto gap_before = [&](std::size_t i) {
    const std::size_t from = i == 0 ? 0 : placed[i - 1]->at + placed[i - 1]->old_text.size();
    return text.substr(from, i == placed.size() ? text.size() : placed[i]->at - from);
  };
  std::string before;
  for (std::size_t i = index + 1; i-- > 0 && before.size() < reach;) {
    before.insert(0, tail_of(gap_before(i), reach + 4));
    if (i > 0 && before.size() < reach) before.insert(0, tail_of(now(placed[i - 1]), reach + 4));
  }
  std::string after;
  for (std::size_t i = index + 1; i <= placed.size() && after.size() < reach; ++i) {
    after += head_of(gap_before(i), reach + 4);
    if (i < placed.size() && after.size() < reach) after += head_of(now(placed[i]), reach + 4);
  }
  const std::size_t end = before.size() + placed[index]->new_text.size();
  return !old_texts.visit(before + placed[index]->new_text + after, [&](const Swap& found, std::size_t at) {
    return found.turn <= placed[index]->turn || at >= end || at + found.old_text.size() <= before.size();
  });
}

}  // namespace

bool replace_at_once(TextFile& file, std::span<const Replacement> replacements) {
  const std::string_view text = file.text;
  const std::string_view ending = text.contains('\r') ? sole_ending(text) : "\n";
  const bool has_lone_return = ending == "\r\n" && std::ranges::count(text, '\r') != std::ranges::count(text, '\n');
  if (ending.empty() || ending == "\r" || has_lone_return || !is_utf8(text)) return false;
  std::vector<Swap> swaps;
  std::size_t reach = 0;
  for (const auto& [old_text, new_text, all] : replacements) {
    const auto is_odd = [](std::string_view part) {
      return part.contains('\r') || part.contains(utf8_mark) || !is_utf8(part);
    };
    if (all || old_text.size() < 2 || is_odd(old_text) || is_odd(new_text)) return false;
    swaps.push_back({with_endings(old_text, ending), with_endings(new_text, ending), swaps.size()});
    reach = std::max(reach, swaps.back().old_text.size());
  }
  std::ranges::sort(swaps, {}, &Swap::old_text);
  const auto is_start = [](const Swap& one, const Swap& next) { return next.old_text.starts_with(one.old_text); };
  if (std::ranges::adjacent_find(swaps, is_start) != swaps.end()) return false;

  OldTexts old_texts(swaps, 64 * (text.size() + swaps.size() * reach));
  std::vector<const Swap*> placed;
  const auto place = [&](Swap& swap, std::size_t at) {
    if (swap.at != std::string::npos || (!placed.empty() && at < placed.back()->at + placed.back()->old_text.size()))
      return false;
    swap.at = at;
    placed.push_back(&swap);
    return true;
  };
  if (!old_texts.visit(text, place) || placed.size() < swaps.size()) return false;

  std::string built;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    if (makes_later_text(old_texts, text, placed, i, reach)) return false;
    built.append(text.substr(copied, placed[i]->at - copied)).append(placed[i]->new_text);
    copied = placed[i]->at + placed[i]->old_text.size();
  }
  file.text = std::move(built.append(text.substr(copied)));
  return true;
}

}  // namespace adze

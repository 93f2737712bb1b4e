// Places are found in the text as read_file shows it, with LF endings and U+FFFD for invalid bytes. Only the part of a
// place that really differs is then spliced into the file's own bytes.
#include "workspace/edit/replace.hpp"

#include <utf8proc.h>

#include <map>

#include "base/text.hpp"
#include "workspace/edit/closest.hpp"
#include "workspace/edit/places.hpp"
#include "workspace/line_views.hpp"
#include "workspace/snapshot.hpp"

namespace adze {
namespace {

constexpr std::size_t most_places_named = 20;

std::string as_shown(std::string_view text, bool cr_endings) {
  std::string shown = to_utf8(replace_all(text, "\r\n", "\n"));
  if (cr_endings) std::ranges::replace(shown, '\r', '\n');
  return shown;
}

std::string without_line_numbers(std::string_view text) {
  constexpr std::string_view arrow = "→";
  std::string bare;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const std::size_t digits = line.find_first_not_of(" \t");
    const std::size_t end = line.find_first_not_of("0123456789", digits);
    const bool numbered = end != std::string_view::npos && end > digits && line.substr(end).starts_with(arrow);
    bare += line.substr(numbered ? end + arrow.size() : 0);
  }
  return bare;
}

// How many bytes two texts share at their start and, beyond those, at their end.
std::pair<std::size_t, std::size_t> shared_ends(std::string_view old, std::string_view added) {
  const std::size_t head = head_of(old, std::ranges::mismatch(old, added).in1 - old.begin()).size();
  added.remove_prefix(head);
  const auto differing = std::mismatch(added.rbegin(), added.rend(), old.rbegin(), old.rend() - head).first;
  return {head, tail_of(added, differing - added.rbegin()).size()};
}

// For a file in another encoding: a line of `added` that repeats one of `removed`, as that is shown, gets its bytes
// back. All others must be ASCII.
Result<std::string> in_own_bytes(std::string_view added, std::string_view removed) {
  std::map<std::string, std::optional<std::string_view>, std::less<>> bytes_of;  // nothing where two lines look alike
  while (!removed.empty()) {
    const std::string_view line = without_ending(take_line(removed));
    auto& bytes = bytes_of.try_emplace(to_utf8(std::string(line)), line).first->second;
    if (bytes != line) bytes.reset();
  }
  std::vector<std::string> lines;
  for (const std::string_view line : split(added, '\n')) {
    const auto found = bytes_of.find(line);
    const auto bytes = found == bytes_of.end() ? std::nullopt : found->second;
    if (!bytes) TRY(require_ascii(line));
    lines.emplace_back(bytes.value_or(line));
  }
  return join(lines, "\n");
}

// Builds the new text from the old, place by place and in order.
class Splicer {
 public:
  Splicer(const TextFile& file, std::string_view shown)
      : raw_(file.text),
        shown_(shown),
        valid_(is_utf8(raw_)),
        ascii_only_(!valid_ && !is_utf16(file.encoding)),
        cr_endings_(ends_lines_with_cr(raw_)) {
    built_.reserve(raw_.size() + 65536);
  }

  Result<> splice(const Place& place) {
    const std::string_view old = shown_.substr(place.begin, place.end - place.begin);
    const std::string_view whole = place.replacement;
    auto [head, tail] = shared_ends(old, whole);
    const bool quotes_foreign = ascii_only_ && !require_ascii(whole.substr(head, whole.size() - head - tail));
    if (quotes_foreign) {  // only whole lines can be told again
      head = old.substr(0, head).rfind('\n') + 1;
      tail = old.size() - std::min(old.find('\n', old.size() - tail), old.size());
    }
    std::string_view added = whole.substr(head, whole.size() - head - tail);

    const std::size_t begin = raw_offset(place.begin + head);
    const std::size_t end = raw_offset(place.end - tail);
    built_ += raw_.substr(copied_, begin - copied_);
    copied_ = end;
    std::string_view removed = raw_.substr(begin, end - begin);
    const std::string restored = quotes_foreign ? TRY(in_own_bytes(added, removed)) : "";
    if (quotes_foreign) added = restored;
    // Each new line takes the ending of the line that it replaces, or else of the one that it follows.
    std::string_view ending;
    while (!added.empty()) {
      std::string_view line = take_line(added);
      const bool ended = line.ends_with('\n');
      built_ += line.substr(0, line.size() - (ended ? 1 : 0));
      if (!ended) break;
      if (const auto replaced = ending_of(take_line(removed)); !replaced.empty()) ending = replaced;
      if (ending.empty()) ending = ending_near(head > 0 && old[head - 1] == '\n' ? begin - 1 : begin);
      built_ += ending;
    }
    return {};
  }

  std::string finish() && { return std::move(built_.append(raw_.substr(copied_))); }

 private:
  // The offset never goes down.
  std::size_t raw_offset(std::size_t shown_offset) {
    while (shown_at_ < shown_offset) {
      const std::string_view rest = raw_.substr(raw_at_);
      utf8proc_int32_t character = 0;
      const auto size = valid_ ? 1
                               : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()),
                                                  std::ssize(rest), &character);
      raw_at_ += size < 0 ? 1 : size + (rest.starts_with("\r\n") ? 1 : 0);
      shown_at_ += size < 0 ? std::string_view("\uFFFD").size() : size;
    }
    return raw_at_;
  }

  // Of the line that holds the offset, or else of the one before. The offset never goes down.
  std::string_view ending_near(std::size_t offset) {
    if (cr_endings_) return "\r";
    if (offset >= ending_known_until_ && (ending_known_until_ < raw_.size() || known_ending_.empty())) {
      ending_known_until_ = line_end(raw_, offset);
      const std::string_view ending = ending_of(raw_.substr(0, line_begin(raw_, ending_known_until_)));
      known_ending_ = ending.empty() ? "\n" : ending;
    }
    return known_ending_;
  }

  std::string_view raw_;
  std::string_view shown_;
  bool valid_;
  bool ascii_only_;
  bool cr_endings_;
  std::string built_;
  std::size_t copied_ = 0;
  std::size_t raw_at_ = 0;
  std::size_t shown_at_ = 0;
  std::size_t ending_known_until_ = 0;
  std::string_view known_ending_;
};

std::unexpected<Error> ambiguity(std::string_view shown, std::span<const std::size_t> offsets) {
  std::vector<std::string> numbers;
  std::size_t line = 1;
  std::size_t counted_to = 0;
  for (const std::size_t offset : offsets.first(std::min(offsets.size(), most_places_named))) {
    line += count_newlines(shown.substr(counted_to, offset - counted_to));
    counted_to = offset;
    if (numbers.empty() || numbers.back() != std::to_string(line)) numbers.push_back(std::to_string(line));
  }
  const bool more = offsets.size() > most_places_named;
  return fail(Code::ambiguous_match,
              "`old` is in {}{} places, on line{} {}{}. Quote more of the text around the one you mean. Or set "
              "replaceAll to change them all.",
              more ? "over " : "", offsets.size() - (more ? 1 : 0), numbers.size() > 1 ? "s" : "", join(numbers, ", "),
              more ? " and later" : "");
}

// A file that has a byte-order mark gets no second one.
void set_text(TextFile& file, std::string text) {
  const bool gains_mark = text.starts_with(utf8_mark) && !file.text.starts_with(utf8_mark);
  if (gains_mark && file.encoding != Encoding::utf8) text.erase(0, utf8_mark.size());
  file.text = std::move(text);
}

using PlaceFinder = decltype(&visit_exact_places);

// Asked before anything is built, since a short `old` can multiply a long `new`.
Result<> check_growth(std::string_view shown, const Quote& quote, PlaceFinder find_places) {
  constexpr std::size_t most_bytes = 2 * max_edited_bytes;
  std::size_t size = shown.size();
  find_places(shown, quote, [&](const Place& place) {
    size = size + place.replacement.size() - (place.end - place.begin);
    return size <= most_bytes;
  });
  if (size <= most_bytes) return {};
  return fail(Code::too_large, "The file would grow to over {}.", byte_size(most_bytes));
}

// Gives how many places it changed.
Result<std::size_t> replace_one_way(TextFile& file, std::string_view shown, const Quote& quote,
                                    PlaceFinder find_places) {
  const bool single = quote.overlapping;
  if (!single) TRY(check_growth(shown, quote, find_places));
  Splicer splicer(file, shown);
  Result<> spliced;
  std::vector<std::size_t> offsets;
  std::size_t places = 0;
  find_places(shown, quote, [&](const Place& place) {
    if (++places == 1 || !single) spliced = splicer.splice(place);
    if (single) offsets.push_back(place.begin);
    return single ? places <= most_places_named : spliced.has_value();
  });
  if (offsets.size() > 1) return ambiguity(shown, offsets);
  TRY(spliced);
  if (places > 0) set_text(file, std::move(splicer).finish());
  return places;
}

}  // namespace

Result<Replaced> replace_in(TextFile& file, const Replacement& replacement) {
  const bool cr_endings = ends_lines_with_cr(file.text);
  const bool quotes_mark = file.encoding != Encoding::utf8 && replacement.old_text.starts_with(utf8_mark);
  const auto given = [&](std::string_view text) {
    return as_shown(quotes_mark ? without_mark(text) : text, cr_endings);
  };
  const Quote quote{given(replacement.old_text), given(replacement.new_text), !replacement.all};
  if (quote.old_text.empty()) {
    if (!file.text.empty()) {
      return fail(Code::invalid_arguments,
                  "`old` is empty. Quote the text to replace. To add at the end, use write_file with mode append.");
    }
    set_text(file, std::string(replacement.new_text));
    return Replaced{1};
  }

  // Most files are shown as they are, and need no copy.
  const bool is_plain = !file.text.contains('\r') && is_utf8(file.text);
  const std::string converted = is_plain ? "" : as_shown(file.text, cr_endings);
  const std::string_view shown = is_plain ? file.text : converted;
  if (const std::size_t places = TRY(replace_one_way(file, shown, quote, visit_exact_places))) return Replaced{places};
  Quote bare{without_line_numbers(quote.old_text), without_line_numbers(quote.new_text), quote.overlapping};
  if (bare.old_text == quote.old_text || bare.old_text.empty()) {
    bare = quote;
  } else if (const std::size_t places = TRY(replace_one_way(file, shown, bare, visit_exact_places))) {
    return Replaced{.places = places, .unnumbered = bare.new_text != quote.new_text};
  }
  if (const std::size_t places = TRY(replace_one_way(file, shown, bare, visit_loose_places)))
    return Replaced{places, true};

  const bool done = trim(bare.new_text).size() > 8 && find_bytes(shown, bare.new_text, 0) != std::string_view::npos;
  return fail(Code::no_match, "`old` is not in the file{}. Copy it exactly from the file's present text.{}",
              done ? ", but `new` is, so this edit may be done already" : "",
              shown.empty() ? " The file is empty." : closest_lines(shown, bare.old_text));
}

}  // namespace adze

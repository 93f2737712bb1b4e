#include "tools/code/positions.hpp"

#include <utf8proc.h>

#include "os/http.hpp"
#include "workspace/text_file.hpp"

namespace adze::code {
namespace {

// The bytes and the UTF-16 units of the first character.
std::pair<std::size_t, std::size_t> first_character(std::string_view text) {
  utf8proc_int32_t character = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &character);
  return {std::max<utf8proc_ssize_t>(size, 1), size == 4 ? 2 : 1};
}

}  // namespace

Positions::Positions(std::string_view text) : text_(text), starts_{0} {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n"))) starts_.push_back(at + 1);
  }
}

std::string_view Positions::line(std::size_t index) const {
  const std::string_view rest = text_.substr(starts_[index]);
  return rest.substr(0, rest.find_first_of("\r\n"));
}

std::optional<std::size_t> Positions::offset_of(const Json& position) const {
  const std::int64_t number = integer_at(position, "line", -1);
  std::int64_t column = integer_at(position, "character", -1);
  if (number < 0 || column < 0 || number > std::ssize(starts_)) return std::nullopt;
  // A range that takes in a last line without an ending ends on the line after it.
  if (number == std::ssize(starts_)) return text_.size();
  std::size_t offset = starts_[number];
  while (column > 0 && offset < text_.size() && text_[offset] != '\n' && text_[offset] != '\r') {
    const auto [bytes, units] = first_character(text_.substr(offset));
    offset += bytes;
    column -= static_cast<std::int64_t>(units);
  }
  return offset;
}

Json Positions::position_of(std::size_t offset) const {
  const auto number = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
  std::size_t column = 0;
  for (std::size_t at = starts_[number]; at < offset;) {
    const auto [bytes, units] = first_character(text_.substr(at));
    at += bytes;
    column += units;
  }
  return {{"line", number}, {"character", column}};
}

std::pair<std::size_t, std::string_view> Positions::line_of(const Json& position) const {
  const std::size_t index = std::clamp<std::int64_t>(integer_at(position, "line"), 0, std::ssize(starts_) - 1);
  return {index + 1, line(index)};
}

Result<std::string> with_edits(std::string_view text, const Json& edits) {
  struct Splice {
    std::size_t start;
    std::size_t end;
    std::string_view text;
    bool operator==(const Splice&) const = default;
  };
  const Positions positions(text);
  std::vector<Splice> splices;
  for (const Json& edit : list_of(edits)) {
    const auto start = positions.offset_of(at(at(edit, "range"), "start"));
    const auto end = positions.offset_of(at(at(edit, "range"), "end"));
    if (!start || !end || *start > *end || !at(edit, "newText").is_string())
      return fail(Code::failed, "The server's edit does not fit the file.");
    splices.push_back({*start, *end, text_at(edit, "newText")});
  }
  std::ranges::stable_sort(splices, {}, &Splice::start);
  // A header that several files include may be named once for each.
  splices.erase(std::ranges::unique(
                    splices, [](const Splice& one, const Splice& other) { return one == other && one.start < one.end; })
                    .begin(),
                splices.end());

  const std::string_view ending = sole_ending(text);
  std::string edited;
  std::size_t done = 0;
  for (const Splice& splice : splices) {
    if (splice.start < done) return fail(Code::failed, "The server's edits overlap.");
    edited.append(text.substr(done, splice.start - done))
        .append(ending.empty() ? std::string(splice.text) : with_endings(splice.text, ending));
    done = splice.end;
  }
  return edited.append(text.substr(done));
}

std::string uri_of(const Path& file) { return "file://" + os::percent_encode(file.native(), "/"); }

Path path_of(std::string_view uri) {
  return uri.starts_with("file:///") ? Path(os::percent_decode(uri.substr(7))).lexically_normal() : Path();
}

}  // namespace adze::code

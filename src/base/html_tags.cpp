#include "base/html_tags.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

constexpr std::string_view html_spaces = " \t\n\f\r";

// `count` may be npos.
std::string_view take_bytes(std::string_view& rest, std::size_t count) {
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

HtmlAttribute take_attribute(std::string_view& rest) {
  const char* start = rest.data();
  HtmlAttribute attribute{ascii_lower(take_bytes(rest, rest.find_first_of(" \t\n\f\r/>=", 1)))};
  if (const std::size_t next = rest.find_first_not_of(html_spaces); next != std::string::npos && rest[next] == '=') {
    take_bytes(rest, rest.find_first_not_of(html_spaces, next + 1));
    const bool quoted = rest.starts_with('"') || rest.starts_with('\'');
    const std::string_view quote = take_bytes(rest, quoted ? 1 : 0);
    attribute.value = take_bytes(rest, rest.find_first_of(quoted ? quote : " \t\n\f\r>"));
    take_bytes(rest, quote.size());
  }
  attribute.whole = {start, rest.data()};
  return attribute;
}

// `start` is such as `</script`, in lower case.
bool starts_with_tag(std::string_view text, std::string_view start) {
  return text.size() > start.size() && ascii_lower(text.substr(0, start.size())) == start &&
         contains(" \t\r\n\f/>", text.substr(start.size(), 1));
}

}  // namespace

HtmlTag take_html_tag(std::string_view& rest, const std::function<void(HtmlAttribute)>& on_attribute) {
  const char* start = rest.data();
  HtmlTag tag{.is_end = rest.starts_with("</")};
  tag.name = ascii_lower(take_bytes(rest, rest.find_first_of(" \t\n\f\r/>", 2)).substr(tag.is_end ? 2 : 1));
  while (true) {
    tag.closes_itself = take_bytes(rest, rest.find_first_not_of(" \t\n\f\r/")).ends_with('/');
    if (rest.empty() || rest.starts_with('>')) break;
    on_attribute(take_attribute(rest));
  }
  tag.is_cut_off = take_bytes(rest, 1).empty();
  tag.whole = {start, rest.data()};
  return tag;
}

// Between `<!--` and `-->`, a script may write another, whose end tag is not its own.
std::string_view take_raw_text(std::string_view& rest, const std::string& name) {
  const std::string end_tag = "</" + name;
  bool commented = false;
  bool nested = false;
  std::size_t at = 0;
  for (; (at = rest.find_first_of("<>", at)) != std::string_view::npos; ++at) {
    const std::string_view next = rest.substr(at);
    if (rest.substr(0, at + 1).ends_with("-->")) commented = nested = false;
    if (name == "script" && next.starts_with("<!--")) commented = true;
    if (commented && starts_with_tag(next, "<script")) nested = true;
    if (starts_with_tag(next, end_tag) && !std::exchange(nested, false)) break;
  }
  return take_bytes(rest, at);
}

}  // namespace adze

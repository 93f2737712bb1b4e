#include "tools/deploy/markup.hpp"

#include <gumbo.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

#include "base/html_tags.hpp"
#include "base/result.hpp"
#include "base/text.hpp"

namespace adze::deploy {
namespace {

void skip_past(std::string_view& rest, std::string_view end) {
  const std::size_t found = rest.find(end);
  rest.remove_prefix(found == std::string_view::npos ? rest.size() : found + end.size());
}

bool holds_raw_text(const StartTag& tag) {
  constexpr auto names = std::to_array<std::string_view>({"script", "style", "textarea", "title", "xmp", "iframe"});
  // Within an <svg>, `<title/>` and `<style/>` are empty.
  const bool closed = tag.whole.ends_with("/>") && (tag.name == "title" || tag.name == "style");
  return !closed && std::ranges::count(names, tag.name) > 0;
}

// `rest` starts at its `<`.
StartTag take_start_tag(std::string_view& rest) {
  std::vector<Attribute> attributes;
  HtmlTag found = take_html_tag(rest, [&](HtmlAttribute each) {
    attributes.push_back({std::move(each.name), without_references(each.value), each.whole});
  });
  StartTag tag{std::move(found.name), found.whole, std::move(attributes), rest.substr(0, 0)};
  if (holds_raw_text(tag)) tag.raw_text = take_raw_text(rest, tag.name);
  return tag;
}

}  // namespace

const Attribute* StartTag::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::string StartTag::value_of(std::string_view attribute) const {
  const Attribute* found = find(attribute);
  return found == nullptr ? "" : found->value;
}

std::optional<StartTag> next_start_tag(std::string_view& rest) {
  while (true) {
    rest.remove_prefix(std::min(rest.find('<'), rest.size()));
    if (rest.size() < 2) return std::nullopt;
    if (std::isalpha(static_cast<unsigned char>(rest[1])) != 0) return take_start_tag(rest);
    const bool comment = rest.starts_with("<!--");
    rest.remove_prefix(1);
    if (comment) skip_past(rest, "-->");
  }
}

// Only the parser has the table of their names.
std::string without_references(std::string_view text) {
  if (!text.contains('&')) return std::string(text);
  const std::string page = fmt::format(R"(<html a="{}">)", replace_all(text, "\"", "&quot;"));
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  const auto destroy = [&options](GumboOutput* output) { gumbo_destroy_output(&options, output); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> parsed(
      gumbo_parse_with_options(&options, page.data(), page.size()), destroy);
  const GumboAttribute* attribute = gumbo_get_attribute(&parsed->root->v.element.attributes, "a");
  return attribute == nullptr ? std::string(text) : attribute->value;
}

std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view name) {
  const std::string open = fmt::format("<{}>", name);
  const std::string close = fmt::format("</{}>", name);
  std::vector<std::string_view> found;
  for (std::size_t start = 0; (start = xml.find(open)) != std::string::npos;) {
    xml.remove_prefix(start + open.size());
    found.push_back(xml.substr(0, xml.find(close)));
    xml.remove_prefix(found.back().size());
  }
  return found;
}

std::string xml_text(std::string_view xml, std::string_view name) {
  const auto found = xml_elements(xml, name);
  return found.empty() ? "" : without_references(found.front());
}

}  // namespace adze::deploy

// Finds tags as the tokenizer of the HTML standard does, as views into their page.
#pragma once

#include <functional>
#include <string>

namespace adze {

struct HtmlAttribute {
  std::string name;        // in lower case
  std::string_view value;  // with its character references
  std::string_view whole;
};

struct HtmlTag {
  std::string name;  // in lower case
  std::string_view whole;
  bool is_end = false;
  bool closes_itself = false;
  bool is_cut_off = false;  // the page ends inside it
};

// Takes a tag off the front of `rest`, which starts with `<name` or `</name`.
HtmlTag take_html_tag(std::string_view& rest, const std::function<void(HtmlAttribute)>& on_attribute);

// Takes the content of a script, a style or another element in which no tag counts, up to its end tag.
std::string_view take_raw_text(std::string_view& rest, const std::string& name);

}  // namespace adze

#include "tools/web/content.hpp"

#include <algorithm>
#include "base/text.hpp"
#include "tools/web/tidy.hpp"

namespace adze::web {
namespace {

constexpr std::string_view chrome_roles =
    "navigation banner contentinfo search complementary dialog alertdialog menu menubar toolbar tooltip";
// Whole classes that are never content: logos, marks beside headings, line numbers, and words for screen readers.
constexpr std::string_view ornament_classes =
    "logo headerlink hash-link linenos lineno linenodiv line-numbers-rows mw-editsection sr-only visually-hidden "
    "skip-link";
// Parts of a class or an id. They are a hint only, as a page about cookies has them too.
constexpr std::string_view chrome_words =
    "nav navbar navheader navfooter navigation navbox menu mainmenu submenu searchmenu sidebar sphinxsidebar "
    "breadcrumb "
    "breadcrumbs footer masthead tagline toc pagination pager cookie cookies consent share social newsletter ad ads "
    "advert advertisement";

// Of the text beneath a node.
struct Amount {
  std::size_t letters = 0;
  std::size_t linked = 0;
  bool essential = false;  // it holds the title, the main part, code or a table of data

  void operator+=(const Amount& other) {
    letters += other.letters;
    linked += other.linked;
    essential = essential || other.essential;
  }
};

bool is_main(const Node& node) { return node.tag == "main" || node.attribute("role") == "main"; }

bool has_word(std::string_view text, std::string_view separators, std::string_view words) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (is_one_of(ascii_lower(text.substr(start, end - start)), words)) return true;
    start = end + 1;
  }
  return false;
}

// React sends the slow parts of a page hidden at its end, and a script moves them into their places.
bool is_streamed(const Node& node) { return node.has("hidden") && node.attribute("id").contains("S:"); }

bool is_hidden(const Node& node) {
  // A tab that is not in front is content all the same.
  if (node.attributes.empty() || node.attribute("role") == "tabpanel" || is_streamed(node)) return false;
  const std::string style = ascii_lower(replace_all(node.attribute("style"), " ", ""));
  return (node.has("hidden") && node.attribute("hidden") != "until-found") || node.attribute("aria-hidden") == "true" ||
         style.contains("display:none") || style.contains("visibility:hidden") ||
         has_word(node.attribute("class"), " \t\n", ornament_classes);
}

// By what the page itself says of the element.
bool is_declared_chrome(const Node& node, const Node& parent, bool in_content) {
  if (is_one_of(node.tag, "title nav") || is_one_of(node.attribute("role"), chrome_roles)) return true;
  if (node.tag == "button") return !is_one_of(parent.tag, "h1 h2 h3 h4 h5 h6 dt summary");
  // Within an article these hold its title, notes and sources.
  if (in_content || !is_one_of(node.tag, "header aside footer")) return false;
  return node.tag != "header" || node.find("h1") == nullptr;
}

bool looks_like_chrome(const Node& node, const Amount& own, std::size_t page_letters) {
  constexpr std::size_t a_few_lines = 300;
  if (own.essential || own.letters * 2 > page_letters || !is_one_of(node.tag, "div ul ol table")) return false;
  if (own.letters > a_few_lines && own.linked * 3 < own.letters) return false;
  if (has_word(node.attribute("class"), " \t\n-_", chrome_words)) return true;
  // A section's id is often its heading.
  return has_word(node.attribute("id"), "-_", chrome_words) &&
         (own.linked * 3 >= own.letters || !node.find("h2 h3 h4"));
}

void drop_declared_chrome(Node& node, bool in_content) {
  in_content = in_content || is_main(node) || node.tag == "article" || node.tag == "section";
  std::erase_if(node.children, [&](const Node& child) {
    return !child.is_text() && (is_hidden(child) || is_declared_chrome(child, node, in_content));
  });
  for (Node& child : node.children) drop_declared_chrome(child, in_content);
}

// Weighs each node after its children, and empties those that `drop` picks.
Amount weigh(Node& node, const std::function<bool(const Node&, const Amount&)>& drop) {
  Amount amount{.essential = is_one_of(node.tag, "h1 pre") || is_main(node)};
  for (const unsigned char c : node.text) amount.letters += c > ' ' ? 1 : 0;
  for (Node& child : node.children) amount += weigh(child, drop);
  if (node.tag == "a" && node.has("href")) amount.linked = amount.letters;
  if (node.tag == "table" && amount.linked == 0) amount.essential = true;
  if (!node.is_text() && drop(node, amount)) node.children.clear();
  return amount;
}

std::size_t letters_in(Node& node) {
  return weigh(node, [](const Node&, const Amount&) { return false; }).letters;
}

// The outermost elements of one kind that have text.
struct Parts {
  bool (*is_part)(const Node&) = nullptr;
  std::vector<Node*> found;
  const Node* title = nullptr;  // the last before them

  void search(Node& node) {
    for (Node& child : node.children) {
      if (is_part(child)) {
        if (letters_in(child) > 0) found.push_back(&child);
        continue;
      }
      if (child.tag == "h1" && found.empty() && letters_in(child) > 0) title = &child;
      search(child);
    }
  }

  // Moves them out of their page.
  Node take() const {
    Node content{.tag = "div"};
    for (Node* part : found) content.children.push_back(std::move(*part));
    if (title != nullptr && content.find("h1") == nullptr) content.children.insert(content.children.begin(), *title);
    return content;
  }
};

}  // namespace

Node content_of(Node page) {
  drop_declared_chrome(page, false);
  const std::size_t before = letters_in(page);
  weigh(page, [&](const Node& node, const Amount& own) { return looks_like_chrome(node, own, before); });

  Parts mains{.is_part = [](const Node& node) { return is_main(node) || is_streamed(node); }};
  mains.search(page);
  if (std::ranges::any_of(mains.found, [](const Node* node) { return is_main(*node); })) return mains.take();
  if (!mains.found.empty()) return page;
  Parts articles{.is_part = [](const Node& node) { return node.tag == "article"; }};
  articles.search(page);
  if (articles.found.size() == 1 && letters_in(*articles.found.front()) * 2 > letters_in(page)) return articles.take();
  return page;
}

}  // namespace adze::web

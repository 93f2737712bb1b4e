#include "tools/web/tidy.hpp"

#include <re2/re2.h>
#include <algorithm>
#include <cctype>
#include <utility>

#include "base/html_tags.hpp"
#include "base/text.hpp"

namespace adze::web {
namespace {

constexpr std::string_view kept_attributes =
    "href src alt alttext class id role hidden aria-hidden style colspan rowspan start";
// No tag counts inside these, up to their own end.
constexpr std::string_view raw_text_tags = "script style noscript noembed noframes iframe textarea title xmp";
constexpr std::string_view unread_tags =
    "svg template select datalist canvas audio video object annotation annotation-xml";
constexpr std::string_view dropped_tags =
    "html head body frameset frame isindex plaintext image meta link input source track param col colgroup area embed "
    "keygen wbr basefont bgsound menuitem";
constexpr std::string_view void_tags = "br hr img base";

struct Tag {
  std::string name;
  std::string attributes;  // as they are to be written
  bool is_end = false;
  bool closes_itself = false;
  bool is_block = false;
  std::string leads_to;  // where a refresh sends a browser
};

// Nothing when the page ends inside the tag.
std::optional<Tag> take_tag(std::string_view& rest) {
  std::string attributes;
  std::vector<std::string> seen;
  bool refreshes = false;
  std::string_view content;
  HtmlTag tag = take_html_tag(rest, [&](HtmlAttribute each) {
    refreshes = refreshes || (each.name == "http-equiv" && ascii_lower(each.value) == "refresh");
    if (each.name == "content") content = each.value;
    if (!is_one_of(each.name, kept_attributes) || std::ranges::count(seen, each.name) > 0) return;
    attributes += " " + each.name + "=\"" + replace_all(each.value, "\"", "&quot;") + '"';
    seen.push_back(std::move(each.name));
  });
  if (tag.is_cut_off) return std::nullopt;
  Tag made{tag.name, std::move(attributes), tag.is_end, tag.closes_itself, is_block_tag(tag.name)};
  static const RE2 refresh(R"((?i)\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)['"]?\s*)");
  if (refreshes && tag.name == "meta") RE2::FullMatch(content, refresh, &made.leads_to);
  return made;
}

class Tidier {
 public:
  explicit Tidier(std::string_view html) : rest_(html) {}

  std::string run() && {
    while (!rest_.empty()) {
      const std::size_t bracket = std::min(rest_.find('<'), rest_.size());
      write(rest_.substr(0, bracket));
      rest_.remove_prefix(bracket);
      if (!rest_.empty()) read_markup();
    }
    return std::move(out_);
  }

 private:
  struct Open {
    std::string name;
    bool is_block = false;
    bool is_unread = false;
  };

  void write(std::string_view text) {
    if (unread_ == 0) out_ += text;
  }

  void skip_past(std::string_view end, std::size_t from) {
    const std::size_t found = rest_.find(end, from);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  }

  void read_markup() {
    const std::size_t first = rest_.starts_with("</") ? 2 : 1;
    if (first < rest_.size() && std::isalpha(static_cast<unsigned char>(rest_[first])) != 0) {
      if (auto tag = take_tag(rest_)) tag->is_end ? end(*tag) : start(*tag);
    } else if (rest_.starts_with("<!--")) {
      skip_past("-->", 2);
    } else if (first == 2 || rest_.starts_with("<!") || rest_.starts_with("<?")) {
      skip_past(">", 2);
    } else {
      write("&lt;");
      rest_.remove_prefix(1);
    }
  }

  void read_raw_text(const std::string& name) {
    const std::string_view text = take_raw_text(rest_, name);
    if (name == "title") write("<title>" + replace_all(text, "<", "&lt;") + "</title>");
    if (name == "xmp") write("<pre>" + replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;") + "</pre>");
  }

  void start(Tag& tag) {
    if (!tag.leads_to.empty())
      write(fmt::format(R"(<p>This page leads on to <a href="{}">another</a>.</p>)", tag.leads_to));
    if (is_one_of(tag.name, dropped_tags)) return;
    if (is_one_of(tag.name, raw_text_tags)) {
      if (!tag.closes_itself) read_raw_text(tag.name);
      return;
    }
    end_what_it_implies(tag);
    const bool is_void = is_one_of(tag.name, void_tags);
    if (!is_void && open_.size() >= max_html_depth) {
      too_deep_ += tag.closes_itself ? 0 : 1;
      write(tag.is_block ? "<br>" : "");
      return;
    }
    const bool unread = is_one_of(tag.name, unread_tags);
    unread_ += unread ? 1 : 0;
    write("<" + written_name(tag.name) + tag.attributes + ">");
    if (is_void) return;
    open_.push_back({std::move(tag.name), tag.is_block, unread});
    if (tag.closes_itself && !tag.is_block) close_from(open_.size() - 1);
  }

  void end(const Tag& tag) {
    if (too_deep_ > 0) {
      --too_deep_;
      return;
    }
    // Headings end each other, and only a table's own tags reach out of a cell.
    const auto is_heading = [](std::string_view name) { return is_one_of(name, "h1 h2 h3 h4 h5 h6"); };
    const bool heading = is_heading(tag.name);
    close_nearest([&](const Open& open) { return heading ? is_heading(open.name) : open.name == tag.name; },
                  [](const Open& open) { return open.name == "table"; });
  }

  // The end tags that HTML lets a page leave out.
  void end_what_it_implies(const Tag& tag) {
    const auto close = [&](std::string_view names, std::string_view within) {
      close_nearest([&](const Open& open) { return is_one_of(open.name, names); },
                    [&](const Open& open) {
                      return open.is_unread || (within.empty() ? open.is_block : is_one_of(open.name, within));
                    });
    };
    if (tag.name == "a") close("a", "");
    if (tag.name == "option") close_nearest([](const Open& open) { return open.name == "option"; }, &Open::is_unread);
    if (!tag.is_block) return;
    close("p", "");
    if (tag.name == "li") close("li", "ul ol menu dir table");
    if (tag.name == "dt" || tag.name == "dd") close("dt dd", "dl table");
    if (tag.name == "td" || tag.name == "th") close("td th", "table");
    if (tag.name == "tr") close("tr", "table");
  }

  void close_nearest(const auto& is_wanted, const auto& is_barrier) {
    for (std::size_t i = open_.size(); i-- > 0;) {
      if (is_wanted(open_[i])) return close_from(i);
      if (std::invoke(is_barrier, open_[i])) return;
    }
  }

  void close_from(std::size_t depth) {
    too_deep_ = 0;
    for (; open_.size() > depth; open_.pop_back()) {
      write("</" + written_name(open_.back().name) + ">");
      unread_ -= open_.back().is_unread ? 1 : 0;
    }
  }

  // The parser has special rules for the first two, and does not know the third.
  static std::string written_name(const std::string& name) {
    if (name == "math") return "span";
    if (name == "form") return "div";
    return name == "dialog" ? "nav" : name;
  }

  std::string_view rest_;
  std::string out_;
  std::vector<Open> open_;
  int unread_ = 0;            // how many of the open elements are
  std::size_t too_deep_ = 0;  // start tags that were dropped, and whose ends are to come
};

}  // namespace

std::string tidy_html(std::string_view html) { return Tidier(html).run(); }

bool is_block_tag(std::string_view name) {
  return is_one_of(
      name,
      "p div li td tr th dd dt pre ul ol dl table h1 h2 h3 h4 h5 h6 section article main header footer nav "
      "aside blockquote hr figure figcaption caption thead tbody tfoot details summary address center "
      "fieldset legend form menu dir hgroup listing dialog");
}

bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  for (std::size_t at = 0; (at = words.find(word, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

}  // namespace adze::web

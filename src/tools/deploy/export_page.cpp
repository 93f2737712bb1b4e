#include "tools/deploy/export_page.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/embedded.hpp"
#include "base/markdown.hpp"
#include "base/text.hpp"
#include "tools/deploy/assets.hpp"
#include "tools/deploy/markup.hpp"
#include "tools/deploy/public_file.hpp"
#include "workspace/names.hpp"
#include "workspace/text_file.hpp"

namespace adze::deploy {
namespace {

constexpr std::size_t max_frame_depth = 4;
constexpr std::size_t max_warnings = 10;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Whether a browser fetches this attribute's URL to show the page.
bool names_asset(const StartTag& tag, std::string_view attribute) {
  if (attribute == "src") return is_one_of(tag.name, {"img", "audio", "video", "source", "track", "embed", "input"});
  if (attribute == "poster") return tag.name == "video";
  if (attribute == "data") return tag.name == "object";
  if (attribute == "background") return is_one_of(tag.name, {"body", "table", "td", "th"});
  if (attribute != "href" && attribute != "xlink:href") return false;
  const std::string relation = ascii_lower(tag.value_of("rel"));
  return is_one_of(tag.name, {"image", "feimage"}) ||
         (tag.name == "link" && (relation.contains("icon") || relation == "manifest"));
}

// In a style element even a string or a comment ends at `</style`.
std::string safe_in_style(std::string css) {
  static const RE2 end_tag("(?i)</(style)", RE2::Latin1);
  RE2::GlobalReplace(&css, end_tag, R"(<\\/\1)");
  return css;
}

std::string style_element(const std::string& css, const StartTag& link) {
  std::string element = "<style";
  for (const Attribute& attribute : link.attributes) {
    if (is_one_of(attribute.name, {"media", "id", "class", "nonce"})) element += fmt::format(" {}", attribute.whole);
  }
  return fmt::format("{}>{}</style>", element, safe_in_style(css));
}

// Rewrites one page. It changes the references to local files, and no other byte.
class Inliner {
 public:
  Inliner(Assets& assets, std::set<std::string>& warnings, std::string path, std::size_t depth)
      : assets_(assets), warnings_(warnings), path_(std::move(path)), depth_(depth) {}

  Result<std::string> run(std::string_view html) {
    utf8_ = is_utf8(html);
    copied_ = html.data();
    for (std::string_view rest = html; const auto tag = next_start_tag(rest);) {
      // From here on, relative URLs lead to another site.
      if (tag->name == "base" && tag->value_of("href").contains("//")) break;
      TRY(rewrite(*tag));
      if (page_.size() > max_file_bytes) return page_too_large();
    }
    page_.append(copied_, html.end());
    // Else a browser goes by the server's word, or guesses. The mark overrules both, wherever the page is kept.
    const bool ascii = std::ranges::all_of(page_, [](unsigned char c) { return c < 0x80; });
    if (utf8_ && !ascii && !says_utf8_) page_.insert(0, utf8_mark);
    return std::move(page_);
  }

 private:
  void replace(std::string_view part, std::string_view with) {
    page_.append(copied_, part.begin()).append(with);
    copied_ = part.end();
  }

  void warn(std::string_view url, std::string_view problem) {
    if (warnings_.size() < max_warnings) warnings_.insert(fmt::format("`{}` {}", excerpt(url, 120), problem));
  }

  Result<> rewrite(const StartTag& tag) {
    if (tag.name == "meta") {
      says_utf8_ |= ascii_lower(tag.value_of("charset")) == "utf-8";
    } else if (tag.name == "link" && is_local(tag.value_of("href"))) {
      if (TRY(replace_link(tag))) return {};
    }
    for (const Attribute& attribute : tag.attributes) {
      const std::string value = TRY(embedded_value(tag, attribute));
      if (value == attribute.value) continue;
      replace(attribute.whole, fmt::format(R"({}="{}")", attribute.name, html_escaped(value)));
    }
    if (tag.name == "style") replace(tag.raw_text, safe_in_style(TRY(assets_.embed_in_css(tag.raw_text, path_))));
    if (tag.name == "script") check_imports(tag.raw_text);
    return {};
  }

  // False when the element stays.
  Result<bool> replace_link(const StartTag& tag) {
    const std::string relation = ascii_lower(trim(tag.value_of("rel")));
    if (is_one_of(relation, {"preload", "modulepreload", "prefetch"})) {
      replace(tag.whole, "");
      return true;
    }
    if (!relation.contains("stylesheet") || relation.contains("alternate") || tag.find("disabled") != nullptr) {
      return false;
    }
    const std::string css = TRY(assets_.style_sheet(tag.value_of("href"), path_));
    if (!utf8_ && !require_ascii(css)) return false;  // as text it would be read in the page's encoding
    replace(tag.whole, style_element(css, tag));
    return true;
  }

  Result<std::string> embedded_value(const StartTag& tag, const Attribute& attribute) {
    const std::string& value = attribute.value;
    if (attribute.name == "style") return assets_.embed_in_css(value, path_);
    if (attribute.name == "srcset") return embed_candidates(value);
    if (!is_local(value)) return value;
    if (names_asset(tag, attribute.name)) return assets_.embed(value, path_);
    if (attribute.name == "src" && tag.name == "script") return embed_script(value);
    if (attribute.name == "src" && tag.name == "iframe") return embed_frame(value);
    if (attribute.name != "href" && attribute.name != "xlink:href") return value;
    if (tag.name == "link" && ascii_lower(tag.value_of("rel")).contains("stylesheet")) {
      return data_url("text/css", TRY(assets_.style_sheet(value, path_)));
    }
    if (is_one_of(tag.name, {"a", "area", "use"})) warn(value, "is not part of the page, so it will be missing.");
    return value;
  }

  // As a data URL, a script keeps the meaning of `defer` and `async`, and may hold any text.
  Result<std::string> embed_script(std::string_view url) {
    const Assets::File script = TRY(assets_.load(url, path_));
    const std::string code = decode_text(script.bytes).text;
    check_imports(code);
    return data_url("text/javascript", code);
  }

  void check_imports(std::string_view code) {
    static const RE2 relative(R"re(\b(?:from|import|fetch)\s*\(?\s*["'](\.{1,2}/[^"'\n]+))re", RE2::Latin1);
    std::string url;
    for (re2::StringPiece rest(code.data(), code.size()); RE2::FindAndConsume(&rest, relative, &url);) {
      warn(url, "is loaded by a script, so it will be missing. A `site` can have it.");
    }
  }

  Result<std::string> embed_frame(std::string_view url) {
    if (media_type_of(url.substr(0, url.find_first_of("?#"))) != "text/html") return assets_.embed(url, path_);
    if (depth_ == max_frame_depth) {
      return fail(Code::too_large, "The frames in {} are more than {} deep.", escaped_name(path_), max_frame_depth);
    }
    const Assets::File frame = TRY(assets_.load(url, path_));
    Inliner inner(assets_, warnings_, frame.path, depth_ + 1);
    return data_url("text/html", TRY(inner.run(decode_text(frame.bytes).text)));
  }

  // `a.png 1x, b.png 2x`. A URL may hold commas, but for at its end.
  Result<std::string> embed_candidates(std::string_view list) {
    std::string embedded;
    std::size_t copied = 0;
    for (std::size_t start = 0; (start = list.find_first_not_of(" \t\n\f\r,", start)) != std::string::npos;) {
      std::string_view url = list.substr(start, list.find_first_of(" \t\n\f\r", start) - start);
      url = url.substr(0, url.find_last_not_of(',') + 1);
      embedded.append(list.substr(copied, start - copied)).append(TRY(assets_.embed(url, path_)));
      copied = start + url.size();
      start = list.find(',', copied);
    }
    return embedded.append(list.substr(copied));
  }

  Assets& assets_;
  std::set<std::string>& warnings_;
  std::string path_;
  std::size_t depth_;
  std::string page_;
  const char* copied_ = nullptr;  // how far the source is in `page_`
  bool utf8_ = true;
  bool says_utf8_ = false;
};

std::string page_from_markdown(const std::string& source, std::string_view title) {
  static const RE2 front_matter(R"(\A---\n(?:[\w-]+:.*\n)(?:.*\n)*?---\n)");
  static const RE2 heading(R"(\A<h[12]>((?s:.*?))</h[12]>)");
  static const RE2 tag("<[^>]*>");
  std::string markdown = plain_text(to_utf8(source));
  RE2::Replace(&markdown, front_matter, "");
  const std::string body = markdown_to_html(markdown);
  std::string shown = html_escaped(title);
  if (RE2::PartialMatch(body, heading, &shown)) RE2::GlobalReplace(&shown, tag, "");
  return prompt_text("tools/deploy/page.html", {{"title", shown}, {"body", body}}) + '\n';
}

}  // namespace

Result<Bundle> export_page(const Workspace& workspace, const std::string& real, std::string_view title,
                           const Cancel& cancel) {
  const std::string_view type = media_type_of(real);
  if (type != "text/html" && type != "text/markdown") {
    return fail(Code::invalid_arguments, "`export` takes a .md or .html file, not {}. The mode `file` takes any.",
                escaped_name(real));
  }
  const os::Fd file = TRY(open_public(workspace, real));
  const TextFile source = decode_text(TRY(os::read_all(file.get(), max_file_bytes)));
  if (source.is_binary()) return fail(Code::not_text, "{} is not text.", escaped_name(real));

  Assets assets(workspace, real, cancel);
  std::set<std::string> warnings;
  Inliner inliner(assets, warnings, real, 0);
  const std::string page =
      TRY(type == "text/html" ? inliner.run(source.text) : inliner.run(page_from_markdown(source.text, title)));
  if (page.size() > max_file_bytes) return page_too_large();

  Bundle bundle{.content = TRY(os::open_scratch_file())};
  TRY(os::write_all(bundle.content.get(), page));
  bundle.files.push_back({std::string(index_page), real, 0, page.size()});
  bundle.inlined.assign(assets.loaded().begin(), assets.loaded().end());
  bundle.warnings.assign(warnings.begin(), warnings.end());
  return bundle;
}

}  // namespace adze::deploy

#include "tools/deploy/assets.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/http.hpp"
#include "tools/deploy/public_file.hpp"
#include "workspace/names.hpp"
#include "workspace/text_file.hpp"

namespace adze::deploy {
namespace {

constexpr std::size_t max_import_depth = 16;
// What a load counts for at least, so that small sheets that import each other many times reach the limit too.
constexpr std::uint64_t least_load_bytes = 4096;

bool starts_with_word(std::string_view css, std::string_view lower_case) {
  // It is asked several times for each byte of a sheet.
  const auto lowered = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
  return std::ranges::equal(css.substr(0, lower_case.size()), lower_case, {}, lowered);
}

// `@layer a, b;`, and not a block.
bool starts_layer_order(std::string_view css) {
  if (!starts_with_word(css, "@layer")) return false;
  const std::size_t end = css.find_first_of(";{@", 1);
  return end != std::string::npos && css[end] == ';';
}

bool starts_string(std::string_view css) { return css.starts_with('"') || css.starts_with('\''); }

void skip_css_space(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\n\f\r"), rest.size()));
}

// Up to the first `end` that no backslash escapes, which is taken too.
std::string take_until(std::string_view& rest, char end) {
  std::string text;
  std::size_t i = 0;
  for (; i < rest.size() && rest[i] != end; ++i) {
    if (rest[i] == '\\' && i + 1 < rest.size()) ++i;
    text += rest[i];
  }
  rest.remove_prefix(std::min(i + 1, rest.size()));
  return text;
}

// `rest` starts with a string, or with `url(`.
std::string take_css_url(std::string_view& rest) {
  if (starts_string(rest)) {
    const char quote = rest.front();
    rest.remove_prefix(1);
    return take_until(rest, quote);
  }
  rest.remove_prefix(4);
  skip_css_space(rest);
  if (!starts_string(rest)) return take_until(rest, ')');
  std::string url = take_css_url(rest);
  take_until(rest, ')');
  return url;
}

}  // namespace

bool is_local(std::string_view url) {
  url = trim(url);
  if (url.empty() || url.starts_with('#') || url.starts_with('?') || url.starts_with("//")) return false;
  const std::size_t mark = url.find_first_of(":/\\?#");
  // A file URL, or a drive's letter, is local, and outside the workspace.
  return mark == std::string::npos || url[mark] != ':' || mark == 1 || starts_with_word(url, "file:");
}

std::string data_url(std::string_view type, std::string_view bytes) {
  const bool utf8 = type.starts_with("text/") && is_utf8(bytes);
  return fmt::format("data:{}{};base64,{}", type, utf8 ? ";charset=utf-8" : "", to_base64(bytes));
}

std::unexpected<Error> page_too_large() {
  return fail(Code::too_large, "With its assets inside, the page is larger than {}. Publish it as a `site` instead.",
              byte_size(max_file_bytes));
}

Result<std::string> Assets::locate(std::string_view url, const std::string& from) const {
  url = trim(url);
  url = url.substr(0, url.find_first_of("?#"));
  if (url.substr(0, url.find_first_of("/\\")).contains(':')) {
    return fail(Code::outside_workspace, "It is an absolute path. Make it relative to the page.");
  }
  const std::string path = os::percent_decode(replace_all(url, "\\", "/"));
  Path folder = Path(from).parent_path();
  if (path.starts_with('/')) {
    // The site's root is the nearest folder, from the page's upwards, that has the file.
    folder = Path(page_).parent_path();
    while (!folder.empty() && !os::exists((workspace_.root() / folder).native() + path)) folder = folder.parent_path();
  }
  const Path joined = Path(fmt::format("./{}/{}", folder.native(), path)).lexically_normal();
  return resolve_public(workspace_, (joined.native().starts_with('~') ? "." / joined : joined).native());
}

Result<Assets::File> Assets::load(std::string_view url, const std::string& from) {
  if (cancel_.stop_requested()) return cancelled();
  const auto blame = [&](const Error& error) {
    return fail(error.code, "{} refers to `{}`. {}", escaped_name(from), excerpt(url, 200), error.message);
  };
  const auto path = locate(url, from);
  if (!path) return blame(path.error());
  const auto source = open_public(workspace_, *path);
  if (!source) return blame(source.error());
  // Counted before it is read, and but for a style sheet as base64.
  const std::uint64_t size = TRY(os::size_of(source->get()));
  spent_ += std::max(media_type_of(*path) == "text/css" ? size : size / 3 * 4, least_load_bytes);
  if (spent_ > max_file_bytes) return page_too_large();
  loaded_.insert(*path);
  return File{*path, TRY(os::read_all(source->get(), max_file_bytes))};
}

Result<std::string> Assets::embed(std::string_view url, const std::string& from) {
  if (!is_local(url)) return std::string(url);
  const File file = TRY(load(url, from));
  // It may choose a view of an SVG, a page of a PDF, or a time in a sound.
  const std::string_view fragment = trim(url.substr(std::min(url.find('#'), url.size())));
  return data_url(media_type_of(file.path), file.bytes) + os::percent_encode(fragment, "#=,:&%");
}

Result<std::string> Assets::embed_in_css(std::string_view css, const std::string& from) {
  const Sheet sheet = TRY(rewrite(css, from));
  return sheet.imports + sheet.rules;
}

Result<std::string> Assets::style_sheet(std::string_view url, const std::string& from) {
  const Sheet sheet = TRY(load_sheet(url, from));
  return sheet.imports + sheet.rules;
}

Result<Assets::Sheet> Assets::load_sheet(std::string_view url, const std::string& from) {
  const File file = TRY(load(url, from));
  if (std::ranges::count(open_sheets_, file.path) > 0) return Sheet{};  // browsers pass over a loop too
  if (open_sheets_.size() == max_import_depth) {
    return fail(Code::too_large, "The imports that lead to {} are more than {} deep.", escaped_name(file.path),
                max_import_depth);
  }
  open_sheets_.push_back(file.path);
  auto sheet = rewrite(to_utf8(decode_text(file.bytes).text), file.path);
  open_sheets_.pop_back();
  return sheet;
}

// `rest` starts after `@import`.
Result<> Assets::add_import(Sheet& sheet, std::string_view& rest, const std::string& from) {
  skip_css_space(rest);
  if (!starts_string(rest) && !starts_with_word(rest, "url(")) {
    sheet.rules += "@import ";
    return {};
  }
  const char* start = rest.data();
  const std::string url = take_css_url(rest);
  const std::string_view written(start, rest.data());
  const std::string conditions(trim(take_until(rest, ';')));
  if (!is_local(url)) {
    sheet.imports += fmt::format("@import {} {};\n", written, conditions);
    return {};
  }
  const Sheet inner = TRY(load_sheet(url, from));
  if (starts_with_word(conditions, "layer") || starts_with_word(conditions, "supports(")) {
    // The import stays, and with it its meaning; the order of layers is that of their first mention.
    sheet.imports +=
        fmt::format("@import url({}) {};\n", data_url("text/css", inner.imports + inner.rules), conditions);
  } else {
    sheet.imports += inner.imports;
    sheet.rules +=
        conditions.empty() ? inner.rules + '\n' : fmt::format("@media {} {{\n{}\n}}\n", conditions, inner.rules);
  }
  return {};
}

Result<Assets::Sheet> Assets::rewrite(std::string_view css, const std::string& from) {
  Sheet sheet;
  int image_set_depth = 0;  // of brackets; there a bare string is a URL too
  for (std::string_view rest = css; !rest.empty();) {
    const char* start = rest.data();
    if (rest.starts_with("/*")) {
      rest.remove_prefix(std::min(rest.find("*/", 2), rest.size() - 2) + 2);
    } else if (starts_with_word(rest, "@import")) {
      rest.remove_prefix(7);
      TRY(add_import(sheet, rest, from));
      continue;
    } else if (starts_with_word(rest, "@charset") || starts_with_word(rest, "@namespace")) {
      take_until(rest, ';');
    } else if (starts_layer_order(rest)) {
      sheet.imports += take_until(rest, ';') + ";\n";  // it orders the layers of the imports after it
      continue;
    } else if (starts_string(rest) || starts_with_word(rest, "url(")) {
      const bool names_file = !starts_string(rest) || image_set_depth == 1;
      if (const std::string url = take_css_url(rest); names_file && is_local(url)) {
        sheet.rules += fmt::format("url({})", TRY(embed(url, from)));
        continue;
      }
    } else if (starts_with_word(rest, "image-set(")) {
      rest.remove_prefix(10);
      image_set_depth = 1;
    } else {
      if (image_set_depth > 0) image_set_depth += int{rest.front() == '('} - int{rest.front() == ')'};
      rest.remove_prefix(rest.front() == '\\' && rest.size() > 1 ? 2 : 1);
    }
    sheet.rules.append(start, rest.data());
  }
  return sheet;
}

}  // namespace adze::deploy

#include "tools/web/charset.hpp"

#include <iconv.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.hpp"
#include "workspace/text_file.hpp"

namespace adze::web {
namespace {

// Browsers read these labels as a larger charset, and pages count on it (encoding.spec.whatwg.org).
constexpr auto wider_charsets = std::to_array<std::pair<std::string_view, std::string_view>>({
    {" iso-8859-1 iso8859-1 iso_8859-1 latin1 l1 ascii us-ascii ", "cp1252"},
    {" iso-8859-9 latin5 ", "cp1254"},
    {" gb2312 gbk x-gbk ", "gb18030"},
    {" shift_jis shift-jis sjis x-sjis ", "cp932"},
    {" euc-kr ks_c_5601-1987 ", "cp949"},
    {" big5 ", "big5-hkscs"},
    {" utf-16 ", "utf-16le"},
});

// Windows adds these signs to Shift JIS, from 0x8740 on. Pages often have them, and musl does not. Each is three bytes.
constexpr std::string_view windows_signs =
    "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩ"
    "\uFFFD㍉㌔㌢㍍㌘㌧㌃㌶㍑㍗㌍㌦㌣㌫㍊㌻㎜㎝㎞㎎㎏㏄㎡\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD"
    "㍻\uFFFD〝〟№㏍℡㊤㊥㊦㊧㊨㈱㈲㈹㍾㍽㍼≒≡∫∮∑√⊥∠∟⊿∵∩∪";

std::string_view windows_sign(std::string_view bytes) {
  if (bytes.size() < 2 || bytes[0] != '\x87') return {};
  const std::size_t place = 3 * (static_cast<unsigned char>(bytes[1]) - std::size_t{0x40});
  return place < windows_signs.size() ? windows_signs.substr(place, 3) : "";
}

std::string declared_charset(std::string_view body, std::string_view content_type) {
  static const RE2 in_header(R"((?i)charset\s*=\s*["']?([\w.:-]+))", RE2::Latin1);
  static const RE2 in_page(R"((?i)(?:<meta\s[^>]*charset|^<\?xml\s[^>]*encoding)\s*=\s*["']?([\w.:-]+))", RE2::Latin1);
  static const RE2 comment("(?s)<!--.*?-->", RE2::Latin1);
  std::string label;
  const bool markup = content_type.empty() || ascii_lower(content_type).contains("ml");
  if (!RE2::PartialMatch(content_type, in_header, &label) && markup) {
    // A late declaration counts where the bytes cannot be UTF-8, as in a browser.
    std::string searched(body.substr(0, is_utf8(body) ? 4096 : body.size()));
    RE2::GlobalReplace(&searched, comment, "");
    RE2::PartialMatch(searched, in_page, &label);
    if (ascii_lower(label).starts_with("utf-16")) return "";  // it could not have been read if that were true
  }
  label = ascii_lower(label);
  for (const auto& [labels, wider] : wider_charsets) {
    if (labels.contains(" " + label + " ")) return std::string(wider);
  }
  return label;
}

std::optional<std::string> converted(std::string_view bytes, const std::string& charset) {
  iconv_t opened = ::iconv_open("UTF-8", charset.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text;
  std::array<char, 4096> buffer{};
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it
  for (std::size_t left = bytes.size(); left > 0;) {
    char* out = buffer.data();
    std::size_t room = buffer.size();
    const bool invalid = ::iconv(opened, &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    text.append(buffer.data(), out);
    if (invalid && left > 0) {
      const std::string_view sign = charset == "cp932" ? windows_sign({in, left}) : "";
      text += sign.empty() ? "\uFFFD" : sign;
      in += sign.empty() ? 1 : 2;
      left -= sign.empty() ? 1 : 2;
    }
  }
  return text;
}

}  // namespace

std::string decoded_body(std::string_view body, std::string_view content_type) {
  if (encoding_of(body) != Encoding::utf8) return to_utf8(decode_text(body).text);
  const std::string charset = declared_charset(body, content_type);
  auto text = charset.empty() || charset == "utf-8" ? std::nullopt : converted(body, charset);
  return to_utf8(text ? std::move(*text) : std::string(body));
}

}  // namespace adze::web

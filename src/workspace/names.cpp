#include "workspace/names.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "base/text.hpp"
#include "os/listing.hpp"

namespace adze {
namespace {

bool is_hard_to_see(utf8proc_int32_t character) {
  switch (utf8proc_category(character)) {
    case UTF8PROC_CATEGORY_ZS: return character != ' ';
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF: return character <= 0xFFFF;
    default:  // accents, the marks of kana and the later parts of a Hangul syllable, which macOS stores apart
      return (character >= 0x300 && character <= 0x36F) || character == 0x3099 || character == 0x309A ||
             (character >= 0x1160 && character <= 0x11FF);
  }
}

// The same for names that look alike: without letter case or what is unseen, and with plain spaces, quotes and dashes.
std::string by_its_looks(std::string_view name) {
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                                      UTF8PROC_IGNORE | UTF8PROC_STRIPCC | UTF8PROC_LUMP);
  utf8proc_uint8_t* mapped = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &mapped, options);
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  return std::string(trim(length < 0 ? name : std::string_view(reinterpret_cast<const char*>(mapped), length)));
}

std::vector<std::string> nearest_entries(const os::Folder& folder, std::string_view wanted) {
  constexpr std::size_t most = 3;
  const std::string looks = by_its_looks(wanted.substr(0, 255));
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (auto& entry : os::list_entries(folder.fd()).value_or(std::vector<os::Listed>())) {
    if (entry.name == ".git") continue;
    const std::size_t distance = edit_distance(looks, by_its_looks(entry.name));
    ranked.emplace_back(distance, std::move(entry.name) + (entry.kind == os::Listed::Kind::folder ? "/" : ""));
  }
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(most, ranked.size()); ++i) names.push_back(ranked[i].second);
  return names;
}

}  // namespace

std::string escaped_name(std::string_view name) {
  std::string shown;
  while (!name.empty()) {
    utf8proc_int32_t character = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &character);
    if (length < 0 || (length == 1 && is_hard_to_see(character))) {
      shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(name.front()));
    } else if (is_hard_to_see(character)) {
      shown += fmt::format("\\u{:04X}", character);
    } else {
      shown += name.substr(0, length);
    }
    name.remove_prefix(length < 0 ? 1 : length);
  }
  return shown;
}

std::string unescaped_name(std::string_view name) {
  std::string bytes;
  while (!name.empty()) {
    const std::size_t length = name.starts_with("\\x") ? 4 : name.starts_with("\\u") ? 6 : 0;
    std::uint16_t value = 0;
    const bool escape = length > 0 && name.size() >= length &&
                        std::from_chars(&name[2], name.data() + length, value, 16).ptr == name.data() + length &&
                        value != 0 && value != '/' && value != '.';
    if (!escape) {
      bytes += name.front();
    } else if (length == 4) {
      bytes += static_cast<char>(value);
    } else {
      std::array<utf8proc_uint8_t, 4> encoded{};
      bytes.append(encoded.begin(), encoded.begin() + utf8proc_encode_char(value, encoded.data()));
    }
    name.remove_prefix(escape ? length : 1);
  }
  return bytes;
}

std::unexpected<Error> missing_file(const ResolvedPath& path) {
  const os::Folder& root = path.folder->folder();
  Path wanted = path.beneath;
  auto folder = root.open_folder(wanted.parent_path());
  while (!folder && wanted.has_parent_path()) {
    wanted = wanted.parent_path();
    folder = root.open_folder(wanted.parent_path());
  }
  std::vector<std::string> names;
  if (folder) names = nearest_entries(*folder, wanted.filename().native());
  for (std::string& name : names) {
    name = path.folder->name_of((wanted.parent_path() / name).native());
    std::string escaped = escaped_name(name);
    if (escaped.ends_with(' ')) escaped.replace(escaped.size() - 1, 1, "\\x20");
    if (escaped == name) continue;
    name = printable(name) == name && !name.contains('\n') ? fmt::format("{} (pass it as {})", name, escaped) : escaped;
  }
  return fail(Code::not_found, "{} does not exist.{}{}", path.shown(),
              names.empty() ? "" : " Nearest: ", join(names, ", "));
}

}  // namespace adze

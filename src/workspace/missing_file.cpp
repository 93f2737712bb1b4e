#include "workspace/missing_file.hpp"

#include <utf8proc.h>

#include "base/text.hpp"
#include "os/listing.hpp"
#include "workspace/names.hpp"

namespace adze {
namespace {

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

std::unexpected<Error> missing_file(const ResolvedPath& path) {
  const os::Folder& root = path.folder->folder();
  // Models often start a path with the name of the workspace's own folder.
  const std::string own = path.folder->root().filename().native() + '/';
  if (const std::string rest = path.beneath.substr(std::min(own.size(), path.beneath.size()));
      path.beneath.starts_with(own) && root.open_to_read(rest))
    return fail(Code::not_found, "{} does not exist. Paths start inside the folder, so that is {}.", path.shown(),
                escaped_name(path.folder->name_of(rest)));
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

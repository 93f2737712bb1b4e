#include "hosts/terminal/mentions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/walk/feed.hpp"

namespace adze::terminal {
namespace {

std::optional<int> path_rank(std::string_view path, std::string_view typed) {
  std::size_t at = 0;
  for (const char c : typed) {
    at = path.find(c, at);
    if (at == std::string_view::npos) return std::nullopt;
    ++at;
  }
  const std::string_view name = path.substr(path.rfind('/', path.size() - 2) + 1);
  if (name.starts_with(typed) || path.starts_with(typed)) return 0;
  return name.contains(typed) ? 1 : path.contains(typed) ? 2 : 3;
}

}  // namespace

std::vector<std::string> mentionable_files(const FolderSet& folders, const Cancel& cancel) {
  // Each key that is typed is matched against all of them.
  constexpr std::size_t most = 100'000;
  std::vector<std::string> paths;
  for (const Workspace* folder : folders.writable()) {
    const auto visit = [&](const Feed::Update& entry) {
      if (paths.size() < most && !entry.path.empty() &&
          (entry.now->is_file() ? entry.now->is_searched()
                                : entry.now->is_folder() && !entry.now->is_ignored() && !entry.now->made_anew &&
                                      !entry.now->inside_made_anew && !entry.path.starts_with('.')) &&
          is_utf8(entry.path) && !folder->is_hidden(entry.path) && !folder->is_in_inner_folder(entry.path))
        paths.push_back(folder->name_of(entry.path) + (entry.now->is_folder() ? "/" : ""));
    };
    (void)folder->feed().read_all(visit, cancel);  // it fails only when it is cancelled
  }
  return paths;
}

std::vector<Suggestion> suggest_paths(std::span<const std::string> paths, std::string_view typed) {
  constexpr std::size_t most = 50;
  const std::string wanted = ascii_lower(typed);
  std::vector<std::tuple<int, std::size_t, std::string_view>> found;
  for (const std::string& path : paths) {
    if (const auto rank = path_rank(ascii_lower(path), wanted)) found.emplace_back(*rank, path.size(), path);
  }
  const std::size_t count = std::min(most, found.size());
  std::ranges::partial_sort(found, found.begin() + count);
  std::vector<Suggestion> suggestions;
  for (const auto& [rank, size, path] : std::span(found).first(count)) {
    suggestions.push_back({path.contains(' ') ? fmt::format("@\"{}\"", path) : fmt::format("@{}", path), "", rank > 0});
  }
  return suggestions;
}

}  // namespace adze::terminal

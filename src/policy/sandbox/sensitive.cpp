#include "policy/sandbox/sensitive.hpp"

#include "policy/table.hpp"
#include "workspace/walk/made_anew.hpp"

namespace adze {

Result<SensitivePaths::Found> SensitivePaths::find(const Cancel& cancel) {
  const auto visit = [&](const Feed::Update& update) {
    const Lock lock(mutex_);
    for (auto* paths :
         {&found_.repositories, &found_.credentials, &found_.settings, &found_.unreadable, &found_.unwritable})
      paths->erase(update.path);
    if (update.now != nullptr && !update.path.empty()) judge(update.path, *update.now);
  };
  TRY(workspace_.feed().read(bookmark_, visit, cancel));
  const Lock lock(mutex_);
  std::erase_if(repositories_, [](const auto& repository) { return repository.second.is_outdated(); });
  return found_;
}

void SensitivePaths::judge(const std::string& path, const ListedItem& item) {
  const std::size_t slash = path.rfind('/');
  const std::string_view name = std::string_view(path).substr(slash + 1);
  const std::string_view folder = std::string_view(path).substr(0, slash == std::string::npos ? 0 : slash);
  // Installed packages hold certificates that they need, such as pip's cacert.pem, and none of the user's.
  if (std::ranges::any_of(split(folder, '/'), holds_packages)) return;
  const Fences& fences = workspace_.fences();
  // A build needs its dependencies and its own output, whatever a rule keeps the model from reading.
  const auto is_unreadable = [&](std::string_view each) {
    return !each.empty() && fences.unreadable && fences.unreadable(each) && !is_made_anew(each);
  };
  if (is_unreadable(folder)) return;
  if (is_unreadable(path)) {
    found_.unreadable.insert(path);
    return;
  }
  if (fences.unwritable && fences.unwritable(path) && !fences.unwritable(folder)) found_.unwritable.insert(path);
  if (name == ".adze" || name == ".claude" || name == ".mcp.json" || (name == "config.toml" && is_own_setting(path)))
    found_.settings.insert(path);
  // A folder called `.env` is a virtual environment.
  if (workspace_.is_protected(path) && (!item.is_folder() || workspace_.is_protected(path + "/any")))
    found_.credentials.insert(path);
  if (item.has_git && !holds_packages(name)) found_.repositories.insert(path);
}

bool SensitivePaths::is_tracked(const Path& path, const Cancel& cancel) {
  const Path root = project_root(path.parent_path());
  const Lock lock(mutex_);
  const GitRepository& repository = repositories_.try_emplace(root, root, true, cancel).first->second;
  const std::string name = path.lexically_relative(root);
  return repository.tracks(name) || repository.tracks_inside(name);
}

}  // namespace adze

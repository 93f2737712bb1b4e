#include "workspace/file_stamps.hpp"

#include "workspace/walk/walk.hpp"

namespace adze {

FileStamps FileStamps::of(const FolderSet& folders, const Cancel& cancel) {
  FileStamps found;
  Mutex mutex;
  for (const Workspace* folder : folders.writable()) {
    const auto visit = [&](const WalkEntry& entry) {
      if (entry.is_folder()) return std::string_view(entry.name) != "__pycache__";  // running the tests writes there
      const os::EntryStamp stamp = entry.stamp().value_or(os::EntryStamp());
      const std::size_t hash =
          std::hash<std::string>()(fmt::format("{} {} {}", stamp.size, stamp.changed_ns, stamp.inode));
      const Lock lock(mutex);
      found.stamps_.emplace_back(folder->name_of(entry.path), hash);
      return true;
    };
    (void)walk(*folder, {.ignoring = Ignoring::as_git}, visit, cancel);  // a folder that is gone has no files
  }
  std::ranges::sort(found.stamps_);
  return found;
}

std::vector<std::string> FileStamps::changed_since(const FileStamps& earlier) const {
  decltype(stamps_) differing;
  std::ranges::set_symmetric_difference(stamps_, earlier.stamps_, std::back_inserter(differing));
  std::vector<std::string> names;
  for (auto& [name, hash] : differing) {
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace adze

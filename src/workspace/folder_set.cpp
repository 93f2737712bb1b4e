#include "workspace/folder_set.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

// Of two with one root, the later counts, so that /add-dir can make a folder writable.
std::optional<FolderSet::Added> deepest_added(std::span<const FolderSet::Added> all, const Path& real) {
  std::optional<FolderSet::Added> found;
  for (const FolderSet::Added& each : all) {
    if (is_within(real, each.root) && (!found || is_within(each.root, found->root))) found = each;
  }
  return found;
}

}  // namespace

Result<> FolderSet::add(const Path& root, Access access, Names names, const SetUp& set_up) {
  const Path real = real_path(root);
  if (!os::is_folder(real)) return fail(Code::invalid_arguments, "{} is not a folder.", excerpt(root.native(), 300));
  const std::vector<Added> earlier = added();
  const auto around = deepest_added(earlier, real);
  if (around && around->root == real && (around->access == Access::write || access == Access::read)) return {};

  const auto holds_it = [&](const Workspace* other) { return is_within(real, other->root()); };
  std::optional<Workspace> own;
  if (std::ranges::none_of(writable(), holds_it)) {
    Workspace::Placing placing{names == Names::relative ? main_.root() : Path()};
    std::vector<Path> roots = {main_.root()};
    for (const Added& other : earlier) {
      if (other.folder != nullptr && other.root != real) roots.push_back(other.root);
    }
    for (const Path& other : roots) {
      if (is_within(other, real)) placing.inner.push_back(other.lexically_relative(real));
    }
    own = TRY(Workspace::open(real, std::move(placing)));
    TRY(set_up(*own));
  }
  const Lock lock(mutex_);
  added_.push_back({real, access, own ? &others_.emplace_back(std::move(*own)) : nullptr});
  return {};
}

std::vector<FolderSet::Added> FolderSet::added() const {
  const Lock lock(mutex_);
  return added_;
}

std::vector<const Workspace*> FolderSet::writable() const {
  std::vector<const Workspace*> folders = {&main_};
  for (const Added& each : added()) {
    if (each.folder != nullptr && each.access == Access::write) folders.push_back(each.folder);
  }
  return folders;
}

const Workspace* FolderSet::holder_of(const Path& real) const {
  const Workspace* found = is_within(real, main_.root()) ? &main_ : nullptr;
  for (const Added& each : added()) {
    if (each.folder == nullptr || !is_within(real, each.root)) continue;
    if (found == nullptr || is_within(each.root, found->root())) found = each.folder;
  }
  return found;
}

Result<ResolvedPath> FolderSet::resolve(std::string_view path, Access access) const {
  const FollowedPath followed = TRY(main_.follow(path));
  const auto around = deepest_added(added(), followed.real);
  if (!followed.stayed_inside && !around) {
    auto refused = main_.resolve(path, access);
    if (!refused) refused.error().message += "\nThe user can give you another folder with /add-dir, or --add-dir.";
    return refused;
  }
  const Workspace& holder = *holder_of(followed.real);
  if (access == Access::write && around && around->access == Access::read && is_within(around->root, holder.root())) {
    return fail(Code::read_only, "{} is in a folder that you can only read.", excerpt(path, 200));
  }
  // A link that has a protected name in one folder may lead into another.
  for (const Path& link : followed.links) {
    const Workspace* other = holder_of(link);
    if (other != nullptr && other != &holder) TRY(other->admit({link}, path, access));
  }
  return holder.admit(followed, path, access);
}

ResolvedPath FolderSet::locate(std::string_view name) const {
  const Path whole = (main_.root() / name / "").lexically_normal().parent_path();
  const Workspace* holder = holder_of(whole);
  if (holder == nullptr) return main_.at(std::string(name));
  return holder->at(whole == holder->root() ? "" : whole.lexically_relative(holder->root()));
}

}  // namespace adze

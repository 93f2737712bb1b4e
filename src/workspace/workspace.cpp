#include "workspace/workspace.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/listing.hpp"
#include "workspace/names.hpp"
#include "workspace/walk/feed.hpp"

namespace adze {
namespace {

constexpr std::size_t max_path_bytes = 4095;
constexpr int max_links = 40;  // as in Linux

// Nothing when `path` is not beneath `root`.
std::optional<std::string> beneath(const Path& root, const Path& path) {
  const Path relative = path.lexically_relative(root);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative == "." ? "" : relative.native();
}

bool entry_exists(const Path& path) {
  std::error_code error;
  return std::filesystem::exists(std::filesystem::symlink_status(path, error));
}

// Follows a path name by name, as the kernel would, but goes on where a name does not exist.
class LinkFollower {
 public:
  explicit LinkFollower(Path start) : here_(std::move(start)) {}

  const Path& here() const { return here_; }
  const std::vector<Path>& links() const { return links_; }

  // False in a loop of links.
  bool step(const Path& name) {
    if (name.empty() || name == ".") return true;
    here_ = name == ".." ? here_.parent_path() : here_ / name;
    std::error_code error;
    const Path target = std::filesystem::read_symlink(here_, error);
    if (error) return true;
    links_.push_back(std::exchange(here_, here_.parent_path()));
    return links_.size() <= max_links && std::ranges::all_of(target, [this](const Path& part) { return step(part); });
  }

 private:
  Path here_;
  std::vector<Path> links_;
};

// Models make up a root, as in /home/user/app.ini, for a file that the workspace has.
std::string likely_meant(const Path& root, std::string_view path) {
  if (path.size() > max_path_bytes || path.contains("..")) return "";
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    const std::string_view rest = path.substr(slash + 1);
    if (!rest.empty() && !rest.starts_with('/') && os::exists(root / rest)) {
      return fmt::format(" If you mean the workspace's {0}, call again with the path {0}", escaped_name(rest));
    }
  }
  return "";
}

std::unexpected<Error> absolute_path_error(const Path& root, std::string_view path) {
  std::error_code error;
  const auto relative =
      path.starts_with('/') ? beneath(root, std::filesystem::weakly_canonical(path, error)) : std::nullopt;
  if (relative) {
    return fail(Code::outside_workspace, "Paths are relative to the workspace. Use {}",
                relative->empty() ? "." : escaped_name(*relative));
  }
  return fail(Code::outside_workspace, "{} is outside the workspace. Paths are relative to it, and stay inside.{}",
              excerpt(path, 200), likely_meant(root, path));
}

// A hard link does not tell its other names, so they are looked for. Few files have any.
bool has_protected_twin(const Workspace& workspace, const Path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error) || std::filesystem::hard_link_count(file, error) < 2) return false;
  bool found = false;
  const auto visit = [&](const Feed::Update& entry) {
    found = found || (workspace.is_protected(entry.path) && entry.now->is_file() &&
                      std::filesystem::equivalent(workspace.root() / entry.path, file, error));
  };
  return workspace.feed().read_all(visit, {}) && found;
}

}  // namespace

std::string ResolvedPath::name() const { return folder->name_of(beneath); }

std::string ResolvedPath::shown() const {
  const std::string plain = name();
  return plain.empty() ? "." : escaped_name(plain);
}

Path ResolvedPath::absolute() const { return beneath.empty() ? folder->root() : folder->root() / beneath; }

Result<Workspace> Workspace::open(const Path& root, Placing placing) {
  std::error_code error;
  Path real = std::filesystem::canonical(root, error);
  if (error) return fail(Code::not_found, "The workspace {}: {}", root.native(), error.message());
  os::Folder folder = TRY(os::Folder::open(real));
  auto feed = std::make_shared<Feed>(real, TRY(folder.open_folder("")), Feed::Limits());
  return Workspace(std::move(real), std::move(folder), std::move(feed), std::move(placing));
}

std::string Workspace::name_of(std::string_view beneath) const {
  if (!placing_.named_from) return std::string(beneath);
  const Path whole = beneath.empty() ? root_ : root_ / beneath;
  return placing_.named_from->empty() ? whole : whole.lexically_relative(*placing_.named_from);
}

bool Workspace::is_in_inner_folder(std::string_view beneath) const {
  return std::ranges::any_of(placing_.inner,
                             [&](const std::string& inner) { return is_at_or_beneath(beneath, inner); });
}

Result<FollowedPath> Workspace::follow(std::string_view path) const {
  if (path.contains('\0')) return fail(Code::invalid_arguments, "A path cannot hold a NUL character.");
  if (path.size() > max_path_bytes) return fail(Code::invalid_arguments, "The path is over {} bytes.", max_path_bytes);
  const std::string whole = os::expand_home(path);
  bool inside = !whole.starts_with('/');
  LinkFollower follower(inside ? root_ : "/");
  for (const std::string_view part : split(whole, '/')) {
    const bool escaped = part.contains('\\') && !entry_exists(follower.here() / part) &&
                         entry_exists(follower.here() / unescaped_name(part));
    if (!follower.step(escaped ? unescaped_name(part) : std::string(part))) {
      return fail(inside ? Code::not_found : Code::outside_workspace, "{} leads into a loop of links.",
                  excerpt(path, 200));
    }
    inside = inside && is_within(follower.here(), root_);
  }
  return FollowedPath{follower.here(), follower.links(), inside};
}

Result<ResolvedPath> Workspace::admit(const FollowedPath& followed, std::string_view path, Access access) const {
  std::vector<std::string> names = {beneath(root_, followed.real).value_or("")};
  for (const Path& link : followed.links) names.push_back(beneath(root_, link).value_or(""));
  if (std::ranges::any_of(names, [this](const auto& name) { return is_protected(name); }) ||
      has_protected_twin(*this, followed.real)) {
    return fail(Code::protected_path,
                "{} holds credentials, so tools leave it alone. Ask the user for what you need; their setting "
                "files.unprotect lifts this.",
                excerpt(path, 200));
  }
  if (access == Access::write && std::ranges::any_of(names, is_git_internal)) {
    return fail(Code::protected_path, "{} is git's own data. Change it with git commands.", excerpt(path, 200));
  }
  const bool linked = !followed.links.empty();
  return ResolvedPath{this, std::move(names.front()), linked ? os::expand_home(path).lexically_normal() : ""};
}

Result<ResolvedPath> Workspace::resolve(std::string_view path, Access access) const {
  const FollowedPath followed = TRY(follow(path));
  if (followed.stayed_inside) return admit(followed, path, access);
  if (os::expand_home(path).is_absolute()) return absolute_path_error(root_, path);
  return fail(Code::outside_workspace, "{} leads outside the workspace{}.", excerpt(path, 200),
              followed.links.empty() ? "" : ", through a link");
}

void note_use(Effects& effects, const ResolvedPath& path, Access access) {
  const bool writes = access == Access::write;
  (writes ? effects.writes : effects.reads).push_back(path.name());
  if (!path.spelled.empty()) (writes ? effects.also_writes : effects.also_reads).push_back(path.spelled);
}

}  // namespace adze

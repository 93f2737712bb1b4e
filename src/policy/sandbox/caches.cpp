#include "policy/sandbox/caches.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "policy/sandbox/registries.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

struct Cache {
  const char* variable;
  std::string_view folder;
  std::string_view users_own;  // unless the variable names it: in the home folder, or after `+` in its cache folder
  bool holds_sources = false;  // without the network, a build needs the user's own
};

// Most other tools, such as Deno, follow the first.
constexpr auto sandbox_caches = std::to_array<Cache>({
    {"XDG_CACHE_HOME", "xdg"},
    {"npm_config_cache", "npm", ".npm"},
    {"PIP_CACHE_DIR", "pip", "+pip"},
    {"UV_CACHE_DIR", "xdg/uv", "+uv"},
    {"GOCACHE", "xdg/go-build", "+go-build"},
    {"CCACHE_DIR", "ccache"},
    {"BUN_INSTALL_CACHE_DIR", "bun"},
    {"PNPM_HOME", "pnpm", "", true},
    {"YARN_GLOBAL_FOLDER", "yarn", "", true},
    {"CARGO_HOME", "cargo", ".cargo", true},
    {"GOPATH", "go", "", true},
    {"GOMODCACHE", "go/pkg/mod", "go/pkg/mod", true},
    {"GRADLE_USER_HOME", "gradle", "", true},
});

// Go also keeps variables in a file of its own.
std::string go_setting(const std::string& name) {
  if (auto set = os::variable(name)) return std::move(*set);
  const std::string file =
      os::read_regular_file(os::config_folder().parent_path() / "go/env", std::size_t{1} << 20).value_or("");
  for (const std::string_view line : split_lines(file)) {
    if (line.starts_with(name + '=')) return std::string(line.substr(name.size() + 1));
  }
  return "";
}

// Empty when the user has none.
Path users_cache(const Cache& cache) {
  if (cache.users_own.empty()) return {};
  const std::string_view name = cache.variable;
  Path place = name.starts_with("GO") ? go_setting(cache.variable) : os::variable(cache.variable).value_or("");
  if (const std::string roots = name == "GOMODCACHE" ? go_setting("GOPATH") : ""; place.empty() && !roots.empty())
    place = Path(split(roots, ':').front()) / "pkg/mod";
  if (place.empty())
    place = cache.users_own.starts_with('+') ? os::cache_folder().parent_path() / cache.users_own.substr(1)
                                             : os::home_folder() / cache.users_own;
  return place.is_absolute() && os::is_folder(place) ? real_path(place) : Path();
}

}  // namespace

std::vector<os::Namespaces::Overlay> cache_overlays(const Path& layers, std::span<const Path> writable) {
  std::vector<os::Namespaces::Overlay> overlays;
  for (const Cache& cache : sandbox_caches) {
    const Path place = users_cache(cache);
    const auto overlaps = [&](const Path& other) { return is_within(place, other) || is_within(other, place); };
    if (place.empty() || overlaps(layers) || std::ranges::any_of(writable, overlaps) ||
        std::ranges::any_of(overlays, overlaps, &os::Namespaces::Overlay::place))
      continue;
    const Path own = layers / content_hash(place.native()).substr(0, 12);
    if (os::make_private_folders(own / "upper") && os::make_private_folders(own / "work"))
      overlays.push_back({place, own / "upper", own / "work"});
  }
  return overlays;
}

Result<> add_caches(const Path& lasting, std::span<const Path> overlaid, Mounts& mounts, os::Variables& variables) {
  for (const Cache& cache : sandbox_caches) {
    // At its usual path, since build tools take a source at another path for a new one.
    const Path own = users_cache(cache);
    if (std::ranges::count(overlaid, own) > 0) {
      variables.emplace(cache.variable, own);
      mounts.allow_writes(own);
      continue;
    }
    if (cache.holds_sources && lasting.empty()) continue;
    const Path folder = (lasting.empty() ? Path("/tmp/.cache") : lasting) / cache.folder;
    variables.emplace(cache.variable, folder);
    if (lasting.empty()) continue;
    if (!cache.folder.contains('/')) TRY(os::make_private_folders(folder));
    if (!cache.folder.contains('/')) mounts.allow_writes(folder);
    if (own.empty()) continue;
    // Without an overlay, Go can still take modules from the user's cache as from a registry.
    if (const std::string next = without_credentials(go_setting("GOPROXY"));
        cache.folder == "go/pkg/mod" && !next.empty())
      variables.emplace("GOPROXY", fmt::format("file://{}/cache/download,{}", own.native(), next));
    // Cargo keeps its settings, such as a registry's mirror, beside its cache.
    std::error_code made_before;
    for (const char* name : {"config.toml", "config"}) {
      if (cache.folder == "cargo" && os::exists(own / name))
        std::filesystem::create_symlink(own / name, folder / name, made_before);
    }
  }
  return {};
}

}  // namespace adze

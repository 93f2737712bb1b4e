#include "os/environment.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/text.hpp"

namespace adze::os {
namespace {

bool is_kept_from_helpers(std::string_view name) {
  constexpr auto of_git =
      std::to_array<std::string_view>({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"});
  return name.ends_with("_KEY") || name.ends_with("_KEY_ID") || name.contains("_TOKEN") || name.contains("_SECRET") ||
         std::ranges::count(of_git, name) > 0;
}

Path xdg_folder(const std::string& name, const char* usual) {
  const Path set = variable(name).value_or("");
  return (set.is_absolute() ? set : home_folder() / usual) / "adze";
}

}  // namespace

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

Path home_folder() {
  if (const auto home = variable("HOME")) return *home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_dir : "/";
}

Path config_folder() { return xdg_folder("XDG_CONFIG_HOME", ".config"); }
Path data_folder() { return xdg_folder("XDG_DATA_HOME", ".local/share"); }
Path cache_folder() { return xdg_folder("XDG_CACHE_HOME", ".cache"); }

Path expand_home(std::string_view path) {
  if (path == "~") return home_folder();
  return path.starts_with("~/") ? home_folder() / path.substr(2) : Path(path);
}

void SessionEnvironment::set(std::vector<std::string> withheld, std::vector<std::string> nameable, Variables added) {
  const Lock lock(mutex_);
  withheld_ = std::move(withheld);
  nameable_ = std::move(nameable);
  added_ = std::move(added);
}

bool SessionEnvironment::may_be_named(std::string_view name) const {
  const Lock lock(mutex_);
  return std::ranges::count(nameable_, name) > 0;
}

std::vector<std::string> SessionEnvironment::withheld() const {
  const Lock lock(mutex_);
  return withheld_;
}

void SessionEnvironment::apply(Variables& variables) const {
  const Lock lock(mutex_);
  for (const std::string& name : withheld_) variables.erase(name);
  for (const auto& [name, value] : added_) variables[name] = value;
}

void SessionEnvironment::add(const Variables& more) {
  const Lock lock(mutex_);
  for (const auto& [name, value] : more) added_[name] = value;
}

Path own_program() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

Variables child_environment(const Variables& changes, const SessionEnvironment* session) {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  if (session != nullptr) {
    session->apply(variables);
  } else {
    std::erase_if(variables, [](const auto& each) { return is_kept_from_helpers(each.first); });
  }
  for (const auto& [name, value] : changes) variables[name] = value;
  return variables;
}

std::optional<Path> find_program(std::string_view name, std::optional<std::string> search_path) {
  if (!search_path) search_path = variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  for (const std::string_view folder : split(*search_path, ':')) {
    if (!folder.starts_with('/')) continue;
    Path path = Path(folder) / name;
    if (::access(path.c_str(), X_OK) == 0 && !is_folder(path)) return path;
  }
  return std::nullopt;
}

}  // namespace adze::os

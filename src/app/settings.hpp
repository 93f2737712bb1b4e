// Settings from all layers: the user's file, the project's, the environment, and flags, each over the one before.
#pragma once

#include <map>

#include "app/compat/settings.hpp"
#include "app/trust.hpp"
#include "base/json.hpp"

namespace adze {

// Dotted keys with their values, in rising precedence.
using Overrides = std::vector<std::pair<std::string, Json>>;

// Among the overrides, this key stands for `--bare`: no file is read that a flag does not name.
inline constexpr std::string_view bare_key = "--bare";

// Reads `KEY=VALUE`, whose value is TOML, or else a plain string.
Result<Overrides::value_type> parse_override(std::string_view text);

// Keys are those of setting_table(); asking for another is a bug, and throws std::out_of_range.
class Settings {
 public:
  static Result<Settings> load(const Path& workspace, const Overrides& overrides);

  // Only what a folder's own files say, for one that is added to another workspace's session.
  static Result<Settings> of_folder(const Path& folder, bool with_compat);

  // Null when it is unset and has no default.
  const Json& get(std::string_view key) const;
  const std::string& text(std::string_view key) const { return text_of(get(key)); }
  std::vector<std::string> texts(std::string_view key) const { return texts_of(get(key)); }
  bool flag(std::string_view key) const { return get(key) == true; }
  std::optional<double> number(std::string_view key) const;

  bool is_bare() const { return bare_; }
  bool is_from_command_line(const std::string& key) const;
  const ProjectFiles& project() const { return project_; }
  // From Claude Code's settings and plugins.
  const compat::Brought& brought() const { return brought_; }
  // The project's keys that wait for trust.
  const std::vector<std::string>& untrusted_keys() const { return untrusted_keys_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  enum class Layer : std::uint8_t { user, project, untrusted_project };
  static Result<Settings> defaults();
  Result<> add_project(const Path& workspace);
  Result<> add_file(const Path& path, std::string_view content, Layer layer);
  Result<> add(const std::string& key, const Json& value, const std::string& source, Layer layer);

  void leave_provider(const std::string& provider, const std::string& source);

  std::map<std::string, Json, std::less<>> values_;
  std::map<std::string, std::string> sources_;  // where each value was last set
  bool bare_ = false;
  ProjectFiles project_;
  compat::Brought brought_;
  std::vector<std::string> untrusted_keys_;
  std::vector<std::string> warnings_;
};

Path user_settings_path();
// Changes one value in a settings file, and keeps the rest, comments too. Safe beside other adze.
Result<> save_setting(const Path& file, std::string_view key, const Json& value);

}  // namespace adze

#include "policy/sandbox/registries.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "workspace/text_file.hpp"

namespace adze {

std::string without_credentials(std::string_view text) {
  std::string plain(text);
  if (!text.contains('@')) return plain;
  static const RE2 credentials(R"((?i)(https?://)[^/\s"']*@)", RE2::Latin1);
  RE2::GlobalReplace(&plain, credentials, R"(\1)");
  return plain;
}

std::string without_tokens(std::string_view settings) {
  const std::string text = decode_text(std::string(settings)).text;
  std::string kept;
  for (const std::string_view line : split_lines(text)) {
    // What stands before the last colon of npm's keys is an address, which may well hold such a word.
    std::string key = ascii_lower(trim(line.substr(0, line.find('='))));
    key.erase(0, key.rfind(':') + 1);
    const auto holds = [&](const char* word) { return key.contains(word); };
    const bool is_comment = trim(line).starts_with('#') || trim(line).starts_with(';');
    const bool is_secret =
        !key.starts_with('[') &&
        (key == "key" || std::ranges::any_of(std::array{"_auth", "token", "password", "secret", "username"}, holds));
    if (!is_comment && !is_secret && !ascii_lower(line).contains("token =") && !ascii_lower(line).contains("token="))
      kept += without_credentials(line) + '\n';
  }
  return kept;
}

std::vector<Path> registry_files() {
  const Path home = os::home_folder();
  const Path settings = os::config_folder().parent_path();
  const Path cargo = os::variable("CARGO_HOME").value_or(home / ".cargo");
  std::vector<Path> files = {home / ".npmrc",         home / ".pip/pip.conf", settings / "pip/pip.conf",
                             settings / "uv/uv.toml", settings / "go/env",    cargo / "config.toml",
                             cargo / "config"};
  for (const char* name : {"NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE"}) {
    if (const Path named = os::variable(name).value_or(""); named.is_absolute()) files.push_back(named);
  }
  return files;
}

os::Variables registry_variables(const os::Variables& of_command) {
  os::Variables changes;
  for (const auto& [name, value] : of_command) {
    const std::string lower = ascii_lower(name);
    const auto starts_with = [&](const char* start) { return lower.starts_with(start); };
    if (!std::ranges::any_of(std::array{"npm_", "node_auth_", "yarn_npm_", "pip_", "uv_", "cargo_registr", "goproxy"},
                             starts_with) ||
        lower.ends_with("_proxy"))
      continue;
    const bool is_token = lower.ends_with("token") || lower.ends_with("password") || lower.ends_with("_auth");
    if (std::string plain = is_token ? "" : without_credentials(value); plain != value)
      changes[name] = std::move(plain);
  }
  return changes;
}

}  // namespace adze

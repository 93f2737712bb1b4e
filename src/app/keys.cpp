#include "app/keys.hpp"

#include <algorithm>

#include "app/publishing.hpp"
#include "app/trust.hpp"
#include "base/known_keys.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"

namespace adze {
namespace {

Path keys_path() { return os::config_folder() / "auth.json"; }

// The parser's own words would quote the file, and so a key.
Result<Json> read_keys() {
  const auto text = os::read_regular_file(keys_path(), max_settings_bytes);
  if (!text && text.error().code == Code::not_found) return Json{{"version", 1}, {"keys", Json::object()}};
  Json file = parse_json(TRY(Result<std::string>(text))).value_or(Json());
  if (at(file, "keys").is_object() && integer_at(file, "version") == 1) return file;
  return fail(Code::invalid_arguments, "{} is damaged, or from a later adze. Mend or remove it.", keys_path().native());
}

Result<> change_keys(const std::function<Result<>(Json& keys)>& change) {
  const os::Fd lock = TRY(os::lock_file(os::data_folder() / "settings.lock"));
  Json file = TRY(read_keys());
  TRY(change(file["keys"]));
  std::error_code missing;
  std::filesystem::permissions(keys_path(), std::filesystem::perms::owner_read | std::filesystem::perms::owner_write,
                               missing);
  return os::replace_file(keys_path(), dump(file, 2) + '\n');
}

}  // namespace

std::vector<KeyName> key_names(const Json& own_providers) {
  std::vector<KeyName> names;
  for (const ProviderRow& row : provider_rows(own_providers)) {
    if (!row.key_variable.empty() || own_providers.contains(row.name)) names.push_back({row.name, row.key_variable});
  }
  names.insert(names.end(), {{"netlify", "NETLIFY_AUTH_TOKEN"},
                             {"firecrawl", "FIRECRAWL_API_KEY"},
                             {"brave", "BRAVE_API_KEY"},
                             {"tavily", "TAVILY_API_KEY"},
                             {"fal", "FAL_KEY"},
                             {"elevenlabs", "ELEVENLABS_API_KEY"}});
  return names;
}

Result<KeyName> key_name(std::string_view service, const Json& own_providers) {
  std::vector<std::string> services;
  for (KeyName& name : key_names(own_providers)) {
    if (name.service == ascii_lower(service)) return std::move(name);
    services.push_back(name.service);
  }
  return fail(Code::invalid_arguments, "`{}` takes no key. These do: {}.", excerpt(service, 60), join(services, ", "));
}

Result<std::optional<Key>> find_key(std::string_view service) {
  const auto name = key_name(service);
  return name ? find_key(*name) : std::nullopt;
}

Result<std::optional<Key>> find_key(const KeyName& name) {
  // A key that was pasted, or read from a file with CRLF, often has space around it.
  const std::string set(trim(os::variable(name.variable).value_or("")));
  if (!set.empty()) return Key{set, name.variable};
  const Json file = TRY(read_keys());
  const std::string& stored = text_at(at(file, "keys"), name.service);
  if (stored.empty()) return std::nullopt;
  return Key{stored, keys_path()};
}

namespace {

std::vector<std::string> keys_but(const std::vector<std::string>& passed, bool with_passed,
                                  const os::SessionEnvironment& environment) {
  std::vector<std::string> keys = known_keys();
  Json stored = at(read_keys().value_or(Json()), "keys");  // also where a variable wins
  for (const KeyName& name : passed.empty() || stored.empty() ? std::vector<KeyName>() : key_names()) {
    if (std::ranges::count(passed, name.variable) > 0) stored.erase(name.service);
  }
  for (const auto& [service, key] : members_of(stored)) keys.push_back(text_of(key));
  std::vector<std::string> variables = environment.withheld();
  for (KeyName& name : with_passed ? key_names() : std::vector<KeyName>())
    variables.push_back(std::move(name.variable));
  for (const std::string& name : variables) {
    if (name != "AWS_ACCESS_KEY_ID") keys.emplace_back(trim(os::variable(name).value_or("")));
  }
  std::erase_if(keys, [](const std::string& key) { return key.size() < shortest_key; });
  return keys;
}

}  // namespace

std::vector<std::string> keys_to_hide(const Settings& settings, const os::SessionEnvironment& environment) {
  return keys_but(settings.texts("shell.pass_env"), false, environment);
}

std::vector<std::string> all_keys(const os::SessionEnvironment& environment) { return keys_but({}, true, environment); }

void set_environment(os::SessionEnvironment& environment, const Settings& settings) {
  std::vector<std::string> names = {"HF_TOKEN"};
  for (KeyName& name : key_names(settings.get("providers"))) names.push_back(std::move(name.variable));
  // An MCP server's entry could name these before adze knew them as keys, and still can.
  std::vector<std::string> nameable;
  for (const ProviderRow& row : provider_rows(settings.get("providers"))) {
    names.push_back(row.token_variable);
    nameable.push_back(row.token_variable);
    if (row.found != ProviderRow::Found::first && row.name != "compatible") nameable.push_back(row.key_variable);
  }
  for (std::string& name : deploy_key_variables(settings)) names.push_back(std::move(name));
  for (const std::string& passed : settings.texts("shell.pass_env")) std::erase(names, passed);
  environment.set(std::move(names), std::move(nameable), settings.brought().variables);
}

Result<> save_key(const std::string& service, std::string_view key) {
  key = trim(without_mark(key));
  if (key.empty() || std::ranges::any_of(key, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    return fail(Code::invalid_arguments, "That is no key: a key is one word of ASCII characters.");
  }
  return change_keys([&](Json& keys) -> Result<> {
    keys[service] = key;
    return {};
  });
}

Result<> remove_key(const std::string& service) {
  return change_keys([&](Json& keys) -> Result<> {
    if (keys.erase(service) == 0) return fail(Code::not_found, "No key is stored for {}.", service);
    return {};
  });
}

}  // namespace adze

// Keys for services: from the environment, or else from a file that only the user can read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/settings.hpp"
#include "os/files.hpp"
#include "providers/rows.hpp"

namespace adze {

struct KeyName {
  std::string service;   // as in `adze auth set SERVICE`
  std::string variable;  // which wins over the file
};
// `own_providers` is the setting `providers`.
std::vector<KeyName> key_names(const Json& own_providers = {});
// Refuses a service that takes no key.
Result<KeyName> key_name(std::string_view service, const Json& own_providers = {});

struct Key {
  std::string value;
  std::string source;  // the variable's name, or the file's path
};

// Nothing when the service has none set. Fails when the file is damaged.
Result<std::optional<Key>> find_key(const KeyName& name);
Result<std::optional<Key>> find_key(std::string_view service);
inline Result<std::optional<Key>> find_key(const ProviderRow& row) {
  return find_key(KeyName{row.name, row.key_variable});
}
// The keys that no model may read, as they are now: all but those whose variables `shell.pass_env` gives to commands.
std::vector<std::string> keys_to_hide(const Settings& settings, const os::SessionEnvironment& environment);
// With those too, for text that leaves the machine.
std::vector<std::string> all_keys(const os::SessionEnvironment& environment);

// Keeps the variables that hold keys from a session's children, and adds those that the settings give.
void set_environment(os::SessionEnvironment& environment, const Settings& settings);
// Both are safe beside other adze. `service` is one of key_names().
Result<> save_key(const std::string& service, std::string_view key);
Result<> remove_key(const std::string& service);

}  // namespace adze

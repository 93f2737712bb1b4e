// `adze auth`
#include "app/keys.hpp"
#include "hosts/commands/table.hpp"
#include "os/console.hpp"

namespace adze {
namespace {

Result<int> list_keys(const Invocation& invocation, const Json& providers, Console& console) {
  Json rows;
  for (const KeyName& name : key_names(providers)) {
    if (const auto key = TRY(find_key(name))) rows.push_back({{"id", name.service}, {"source", key->source}});
  }
  return print_listing(invocation, console, rows, {"id", "source"},
                       "No key is set. `adze auth set PROVIDER` stores one.");
}

Result<int> run_auth(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  // Settings that are broken must not keep the user from storing a key.
  const auto settings = Settings::load(workspace_of(invocation).value_or("/"), invocation.options.overrides);
  const Json providers = settings ? settings->get("providers") : Json();
  const std::size_t count = invocation.words.size();
  if (count == 0 || (action == "list" && count == 1)) return list_keys(invocation, providers, console);
  if (count < 2 || count > (action == "set" ? 3 : 2) || (action != "set" && action != "remove"))
    return usage_error(auth_command());
  const KeyName name = TRY(key_name(invocation.word(1), providers));
  const std::string& service = name.service;
  if (action == "remove") {
    TRY(remove_key(service));
    TRY(console.print(fmt::format("Removed the key for {}.", service)));
    return exit_code::done;
  }

  const auto key = count == 3 ? invocation.word(2)
                              : os::ask_line(fmt::format("The key for {}: ", service), console.cancel(), os::Echo::off);
  if (console.cancel().stop_requested()) return cancelled();
  TRY(save_key(service, key.value_or("")));
  TRY(console.print(fmt::format("Stored the key for {}.", service)));
  if (const auto used = TRY(find_key(name)); used && !used->source.starts_with('/')) {
    console.tell(fmt::format("{} is set, and wins over the stored key.", used->source));
  }
  return exit_code::done;
}

}  // namespace

Subcommand auth_command() {
  return {"auth", "list | set PROVIDER [KEY] | remove PROVIDER",
          "Keep keys; `set` reads the key from stdin unless it is given", run_auth};
}

}  // namespace adze

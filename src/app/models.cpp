#include "app/models.hpp"

#include "app/keys.hpp"
#include "app/publishing.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "os/http.hpp"
#include "os/run.hpp"
#include "providers/http_model.hpp"
#include "providers/local/watched_model.hpp"

namespace adze {
namespace {

std::unexpected<Error> no_model(std::string_view why) {
  return fail(Code::invalid_arguments, "{}\n\n{}", why, prompt_text("app/prompts/ways_to_a_model.md"));
}

// OLLAMA_HOST is a host, with or without a scheme and a port, or else a port after a colon.
std::string ollama_url(const ProviderRow& row) {
  std::string host(trim(os::variable("OLLAMA_HOST").value_or("")));
  if (host.empty()) return std::string(row.base_url);
  if (host.contains("://")) return host;
  while (host.ends_with('/')) host.pop_back();
  return fmt::format("http://{}{}{}", host.starts_with(':') ? "127.0.0.1" : "", host,
                     host.contains(':') && !host.ends_with(']') ? "" : ":11434");
}

Result<std::string> base_url_for(const Settings& settings, const ProviderRow& row) {
  // The setting belongs to the provider that the settings name; a key must not follow it to another.
  const std::string named = ascii_lower(settings.text("model.provider"));
  std::string url((named.empty() ? "compatible" : named) == row.name ? trim(settings.text("model.base_url")) : "");
  if (url.empty()) url = row.wire == Wire::ollama ? ollama_url(row) : row.base_url;
  if (url.empty())
    return fail(Code::invalid_arguments, "The provider `{}` needs --base-url, such as http://HOST:PORT/v1.", row.name);
  if (!ascii_lower(url).starts_with("http://") && !ascii_lower(url).starts_with("https://")) {
    return fail(Code::invalid_arguments, "The base URL must start with http:// or https://, not `{}`.",
                excerpt(url, 80));
  }
  // As from "http://$HOST/v1" with the variable unset, where libcurl would take the path for the host.
  if (const std::string rest = url.substr(url.find("://") + 3); rest.empty() || rest.find_first_of("/:?#") == 0) {
    return fail(Code::invalid_arguments, "The base URL `{}` names no host.", excerpt(url, 80));
  }
  while (url.ends_with('/')) url.pop_back();
  if (row.wire == Wire::ollama && url.ends_with("/v1")) url.resize(url.size() - 3);
  return url;
}

Result<Endpoint> endpoint_for(const Settings& settings, const std::string& provider) {
  const ProviderRow* row = find_provider(provider);
  if (row == nullptr) {
    std::vector<std::string> names;
    for (const ProviderRow& known : provider_table()) names.emplace_back(known.name);
    return fail(Code::invalid_arguments, "There is no provider `{}`. There are: {}.", excerpt(provider, 60),
                join(names, ", "));
  }
  Endpoint endpoint{.provider = *row,
                    .window = static_cast<std::int64_t>(settings.number("model.context_window").value_or(0)),
                    .max_output = static_cast<std::int64_t>(settings.number("model.max_output_tokens").value_or(0))};
  if (row->name != "local") endpoint.base_url = TRY(base_url_for(settings, *row));
  endpoint.bypass_proxy = row->name == "local" || (row->wire == Wire::ollama && os::is_this_machine(endpoint.base_url));
  // A model on a CPU may read a long prompt for minutes.
  const bool slow = row->name == "local" || row->wire == Wire::ollama;
  endpoint.stall = from_seconds(settings.number("model.stall_seconds").value_or(slow ? 900 : 120));
  endpoint.key = TRY(find_key(row->name)).value_or(Key()).value;
  if (row->needs_key && endpoint.key.empty()) {
    return no_model(fmt::format("There is no key for {}: set {}, or run `adze auth set {}`.", row->name,
                                row->key_variable, row->name));
  }
  return endpoint;
}

// Those that Ollama has pulled, but for embedding models.
Result<std::vector<std::string>> ollama_models(const Endpoint& endpoint, const Cancel& cancel) {
  const Json tags = TRY(ask_server(endpoint, endpoint.base_url + "/api/tags", {}, Millis(3000), cancel));
  std::vector<std::string> names;
  for (const Json& model : list_at(tags, "models")) {
    if (!text_at(model, "name").contains("embed")) names.push_back(text_at(model, "name"));
  }
  return names;
}

std::string default_model(const Endpoint& endpoint, const Cancel& cancel) {
  std::string usual(endpoint.provider.default_model);
  if (endpoint.provider.wire != Wire::ollama) return usual;
  const auto pulled = ollama_models(endpoint, cancel).value_or(std::vector<std::string>());
  return pulled.empty() || std::ranges::count(pulled, usual) > 0 ? usual : pulled.front();
}

// scripts/run names a program that installs llama.cpp, where it knows a way to.
Result<> offer_llama_cpp(const LocalChoice& choice, const Cancel& cancel) {
  const auto installer = os::variable("ADZE_LLAMA_INSTALLER");
  if (!installer || !choice.server.empty() || local::find_programs("")) return {};
  const Path folder = os::data_folder() / "llama.cpp";
  if (!choice.confirm(
          fmt::format("A local model needs llama.cpp. Install it from conda-forge into {}?", folder.native()))) {
    choice.notify("With --yes, llama.cpp is installed from conda-forge, to run a model on this machine.");
    return {};
  }
  choice.progress("Installing llama.cpp…");
  const os::Finished finished =
      TRY(os::run({.arguments = {*installer, folder}}, {.timeout = std::chrono::hours(1)}, cancel));
  if (finished.cancelled) return cancelled();
  if (finished.exit_code != 0)
    choice.notify(fmt::format("llama.cpp could not be installed: {}", trim(tail_of(finished.err, 600))));
  return {};
}

Result<std::shared_ptr<LocalServer>> start_local(Endpoint& endpoint, const Settings& settings,
                                                 const ModelChoice& choice, const Cancel& cancel) {
  LocalChoice local{endpoint.model, settings.text("local.server"), endpoint.window, choice.confirm, choice.progress,
                    choice.notify};
  if (!local.confirm) local.confirm = [](std::string_view) { return false; };
  if (!local.progress) local.progress = [](std::string_view) {};
  if (!local.notify) local.notify = [](const std::string&) {};
  TRY(offer_llama_cpp(local, cancel));
  const auto started = start_local_server(local, cancel);
  if (!started && started.error().code == Code::unavailable) return no_model(started.error().message);
  std::shared_ptr<LocalServer> server = TRY(Result<std::shared_ptr<LocalServer>>(started));
  endpoint.base_url = server->base_url;
  endpoint.key = server->key;
  endpoint.model = server->model_name;
  endpoint.window = server->window;
  return server;
}

}  // namespace

std::string choose_provider(const Settings& settings, const Cancel& cancel) {
  if (!settings.text("model.provider").empty()) return ascii_lower(settings.text("model.provider"));
  if (!settings.text("model.base_url").empty()) return "compatible";
  if (ascii_lower(settings.text("model.name")).ends_with(".gguf")) return "local";
  for (const ProviderRow& row : provider_table()) {
    // A damaged key file counts, so that its error is shown rather than a download offered.
    if (row.needs_key && find_key(row.name).value_or(Key())) return std::string(row.name);
  }
  const auto ollama = endpoint_for(settings, "ollama");
  return ollama && ollama_models(*ollama, cancel) ? "ollama" : "local";
}

Result<std::shared_ptr<Model>> connect_model(const Settings& settings, const ModelChoice& choice,
                                             const Cancel& cancel) {
  Endpoint endpoint =
      TRY(endpoint_for(settings, choice.provider.empty() ? choose_provider(settings, cancel) : choice.provider));
  const std::string named = ascii_lower(settings.text("model.provider"));
  const bool settings_apply = named.empty() || named == endpoint.provider.name;
  endpoint.model = choice.name.empty() && settings_apply ? settings.text("model.name") : choice.name;
  endpoint.effort = choice.effort.empty() ? settings.text("model.effort") : choice.effort;
  std::shared_ptr<LocalServer> server;
  if (endpoint.provider.name == "local") server = TRY(start_local(endpoint, settings, choice, cancel));
  if (endpoint.model.empty()) endpoint.model = default_model(endpoint, cancel);
  endpoint.facts = TRY(facts_of(endpoint.model, settings.get("models")));
  std::shared_ptr<Model> model = http_model(std::move(endpoint));
  return server ? watched_model(std::move(model), std::move(server)) : model;
}

Result<std::string> check_provider(const Settings& settings, const std::string& provider, const Cancel& cancel) {
  const Endpoint endpoint = TRY(endpoint_for(settings, provider));
  if (endpoint.provider.name == "local") return describe_local_setup(settings.text("local.server"));
  const std::string url = endpoint.base_url + (endpoint.provider.wire == Wire::ollama ? "/api/tags" : "/models");
  const auto answer = ask_server(endpoint, url, {}, Millis(5000), cancel);
  if (answer || answer.error().message == "HTTP 404") return endpoint.base_url + " is reachable";
  return fail(Code::unavailable, "{}: {}", url, answer.error().message);
}

}  // namespace adze

#include "app/models.hpp"

#include "app/endpoints.hpp"
#include "app/keys.hpp"
#include "app/local_model.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "providers/http_model.hpp"
#include "providers/local/watched_model.hpp"

namespace adze {
namespace {

// A server on this machine has only the models that the user has fetched.
Result<std::string> model_at_hand(const Endpoint& endpoint, const Cancel& cancel) {
  const std::string& usual = endpoint.provider.default_model;
  const bool is_local = endpoint.provider.wire == Wire::ollama || endpoint.has(Quirk::lmstudio_listing);
  const auto there = is_local ? list_models(endpoint, Millis(3000), cancel) : std::vector<ListedModel>();
  if (there && !there->empty() && std::ranges::count(*there, usual, &ListedModel::id) == 0) return there->front().id;
  if (!usual.empty()) return usual;
  if (!there)
    return fail(Code::invalid_arguments, "{} at {}: {}", endpoint.provider.name, endpoint.base_url,
                there.error().message);
  return fail(Code::invalid_arguments, "The provider `{0}` needs --model, or the setting providers.{0}.model.{1}",
              endpoint.provider.name, endpoint.provider.name == "azure" ? " It is the name of your deployment." : "");
}

std::string first_with_a_key(const Settings& settings, ProviderRow::Found found) {
  for (const ProviderRow& row : provider_rows(settings.get("providers"))) {
    if (row.found != found) continue;
    // A damaged key file counts, so that its error is shown rather than a download offered.
    if (!row.key_command.empty() || os::variable(row.token_variable) || find_key(row).value_or(Key())) return row.name;
  }
  return "";
}

ModelChoice completed(ModelChoice choice, const Settings& settings, const Cancel& cancel) {
  choice.provider = choice.provider.empty() ? choose_provider(settings, cancel) : ascii_lower(choice.provider);
  const std::string named = ascii_lower(settings.text("model.provider"));
  if (choice.name.empty() && (named.empty() || named == choice.provider)) choice.name = settings.text("model.name");
  if (choice.effort.empty()) choice.effort = settings.text("model.effort");
  return choice;
}

}  // namespace

std::string choose_provider(const Settings& settings, const Cancel& cancel) {
  if (!settings.text("model.provider").empty()) return ascii_lower(settings.text("model.provider"));
  if (!settings.text("model.base_url").empty()) return "compatible";
  if (ascii_lower(settings.text("model.name")).ends_with(".gguf")) return "local";
  if (std::string first = first_with_a_key(settings, ProviderRow::Found::first); !first.empty()) return first;
  const auto ollama = endpoint_for(settings, {.provider = "ollama"}, cancel);
  if (ollama && list_models(*ollama, Millis(3000), cancel)) return "ollama";
  const std::string later = first_with_a_key(settings, ProviderRow::Found::later);
  return later.empty() ? "local" : later;
}

Result<std::shared_ptr<Model>> connect_model(const Settings& settings, const ModelChoice& choice,
                                             const Cancel& cancel) {
  Endpoint endpoint = TRY(endpoint_for(settings, completed(choice, settings, cancel), cancel));
  std::shared_ptr<LocalServer> server;
  if (endpoint.provider.name == "local") server = TRY(start_local(endpoint, settings, choice, cancel));
  if (endpoint.model.empty()) endpoint.model = TRY(model_at_hand(endpoint, cancel));
  endpoint.users_facts = TRY(ModelFacts::of_user(endpoint.model, settings.get("models")));
  // A model that runs on the user's own machine costs nothing, whatever it is called.
  if (!endpoint.has(Quirk::schema_output)) endpoint.facts = ModelFacts::of(endpoint.provider.name, endpoint.model);
  endpoint.facts = endpoint.facts.under(endpoint.users_facts);
  std::shared_ptr<Model> model = http_model(std::move(endpoint));
  return server ? watched_model(std::move(model), std::move(server)) : model;
}

ModelChoice fallback_choice(const Settings& settings, const std::string& entry, const std::string& usual_provider) {
  const std::size_t colon = entry.find(':');
  if (colon == std::string::npos || !provider_row(entry.substr(0, colon), settings.get("providers")))
    return {usual_provider, entry};
  return {entry.substr(0, colon), entry.substr(colon + 1)};
}

Result<std::vector<ListedModel>> known_models(const Settings& settings, const ModelChoice& choice,
                                              const Cancel& cancel) {
  const ModelChoice whole = completed(choice, settings, cancel);
  const std::string& provider = whole.provider;
  TRY(provider_row(provider, settings.get("providers")));
  const auto endpoint = endpoint_for(settings, whole, cancel);
  // Azure lists the models that could be deployed, and a request names a deployment.
  const bool lists = !endpoint || !(endpoint->has(Quirk::no_listing) || provider == "azure");
  auto models = !endpoint ? std::unexpected(endpoint.error())
                : lists   ? list_models(*endpoint, Millis(10'000), cancel)
                          : std::vector<ListedModel>();
  if (cancel.stop_requested()) return cancelled();
  if (!models || models->empty()) {
    std::vector<std::string> ids = catalogue_models(provider);
    const std::string why =
        models ? ""
               : fmt::format("{} did not list its models: {} ", provider, split_lines(models.error().message).front());
    if (!models && ids.empty()) return fail(Code::unavailable, "{}", trim(why));
    if (!ids.empty() && choice.notify)
      choice.notify(fmt::format("{}This list is from the catalogue of {}.", why, catalogue_date()));
    models.emplace();
    for (std::string& id : ids) models->push_back({std::move(id)});
  }
  for (ListedModel& model : *models) {
    const ModelFacts known =
        endpoint && endpoint->has(Quirk::schema_output) ? ModelFacts() : ModelFacts::of(provider, model.id);
    model.facts = known.under(model.facts).under(TRY(ModelFacts::of_user(model.id, settings.get("models"))));
  }
  return models;
}

Result<std::string> check_provider(const Settings& settings, const std::string& provider, const Cancel& cancel) {
  const Endpoint endpoint = TRY(endpoint_for(settings, completed({.provider = provider}, settings, cancel), cancel));
  if (endpoint.provider.name == "local") return describe_local_setup(settings.text("local.server"));
  if (os::HttpRequest probe; endpoint.has(Quirk::no_listing)) {
    TRY(endpoint.credentials->sign(probe, cancel));
    return "there are credentials for " + endpoint.base_url;
  }
  const std::string url = endpoint.base_url + (endpoint.provider.wire == Wire::ollama ? "/api/tags" : "/models");
  const auto answer = ask_server(endpoint, url, {}, Millis(5000), cancel);
  if (answer || answer.error().message == "HTTP 404") return endpoint.base_url + " is reachable";
  return fail(Code::unavailable, "{}: {}", url, answer.error().message);
}

}  // namespace adze

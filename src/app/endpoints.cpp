#include "app/endpoints.hpp"

#include "app/keys.hpp"
#include "base/known_keys.hpp"
#include "base/text.hpp"
#include "os/debug_log.hpp"
#include "os/environment.hpp"

namespace adze {
namespace {

// The first of them that is set. A file of variables that was saved with CRLF leaves a CR on each.
std::string first_variable(std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    if (std::string value(trim(os::variable(name).value_or(""))); !value.empty()) return value;
  }
  return "";
}

// It becomes part of an address, so it must not be able to change the host.
Result<std::string> cloud_name(std::string value, std::string_view variable, std::string_view example,
                               std::string_view more = "") {
  const std::string legal = fmt::format("abcdefghijklmnopqrstuvwxyz0123456789-{}", more);
  if (!value.empty() && value.find_first_not_of(legal) == std::string::npos) return value;
  return fail(Code::invalid_arguments, "{} must be set to a name such as {}{}.", variable, example,
              value.empty() ? "" : fmt::format(", not `{}`", excerpt(value, 60)));
}

Result<std::string> aws_region(const Cancel& cancel) {
  std::string region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty() && os::find_program("aws"))
    region = output_of_key_command("aws configure get region", cancel).value_or("");
  return cloud_name(ascii_lower(region), "AWS_REGION", "us-east-1");
}

Result<std::string> vertex_location() {
  const std::string project = TRY(cloud_name(first_variable({"GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"}),
                                             "GOOGLE_CLOUD_PROJECT", "my-project", ".:"));
  const std::string given = ascii_lower(first_variable({"GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"}));
  const std::string location =
      TRY(cloud_name(given.empty() ? "global" : given, "GOOGLE_CLOUD_LOCATION", "global or europe-west1"));
  const std::string host = location == "global"                   ? "aiplatform"
                           : location == "us" || location == "eu" ? fmt::format("aiplatform.{}.rep", location)
                                                                  : location + "-aiplatform";
  return fmt::format("https://{}.googleapis.com/v1/projects/{}/locations/{}", host, project, location);
}

// Azure's portal shows the endpoint with or without the route after it.
Result<std::string> azure_endpoint() {
  std::string url = first_variable({"AZURE_OPENAI_ENDPOINT"});
  if (!url.contains("://"))
    return fail(Code::invalid_arguments,
                "AZURE_OPENAI_ENDPOINT must be set to an address such as https://NAME.openai.azure.com.");
  const std::size_t path = url.find('/', url.find("://") + 3);
  url.resize(std::min({url.find("/openai", path), url.find("/anthropic", path), url.size()}));
  return url.substr(0, url.find_last_not_of('/') + 1);
}

// OLLAMA_HOST is a host, with or without a scheme and a port, or else a port after a colon.
std::string ollama_host() {
  std::string host = first_variable({"OLLAMA_HOST"});
  if (host.contains("://")) return host;
  while (host.ends_with('/')) host.pop_back();
  return fmt::format("http://{}{}{}", host.empty() || host.starts_with(':') ? "127.0.0.1" : "", host,
                     host.contains(':') && !host.ends_with(']') ? "" : ":11434");
}

Result<std::string> filled_in(const std::string& url, const Cancel& cancel) {
  if (url.contains("{aws_region}")) return replace_all(url, "{aws_region}", TRY(aws_region(cancel)));
  if (url.contains("{vertex_location}")) return replace_all(url, "{vertex_location}", TRY(vertex_location()));
  if (url.contains("{azure_endpoint}")) return replace_all(url, "{azure_endpoint}", TRY(azure_endpoint()));
  return url == "{ollama_host}" ? ollama_host() : url;
}

// `source` names where the address was given.
Result<> set_address(Endpoint& endpoint, std::string url, const std::string& source, std::string_view path = "") {
  if (url.empty())
    return fail(Code::invalid_arguments, "The provider `{}` needs --base-url, such as http://HOST:PORT/v1.",
                endpoint.provider.name);
  if (!ascii_lower(url).starts_with("http://") && !ascii_lower(url).starts_with("https://"))
    return fail(Code::invalid_arguments, "The base URL must start with http:// or https://, not `{}`. See {}.",
                excerpt(url, 80), source);
  // As from "http://$HOST/v1" with the variable unset, where libcurl would take the path for the host.
  if (const std::string rest = url.substr(url.find("://") + 3); rest.empty() || rest.find_first_of("/:?#") == 0)
    return fail(Code::invalid_arguments, "The base URL `{}` names no host. See {}.", excerpt(url, 80), source);
  endpoint.query = url.substr(std::min(url.find('?'), url.size()));
  url.resize(url.size() - endpoint.query.size());
  while (url.ends_with('/')) url.pop_back();
  // A service's own pages often give the whole route.
  for (const std::string_view route :
       {"/chat/completions", "/responses", "/messages", endpoint.provider.wire == Wire::ollama ? "/v1" : "/?"}) {
    if (url.ends_with(route)) url.erase(url.rfind(route));
  }
  endpoint.base_url = url.ends_with(path) ? url : url + std::string(path);
  return {};
}

// Gives whether the key is one from the environment, since only that goes with the vendor's gateway variables.
Result<bool> set_credentials(Endpoint& endpoint, const Cancel& cancel) {
  ProviderRow& row = endpoint.provider;
  const std::string token = first_variable({row.token_variable});
  const Key key = row.key_command.empty() ? TRY(find_key(row)).value_or(Key()) : Key();
  const bool key_is_stored = key.source.starts_with('/');
  Credentials::Source source{.lifetime = row.key_lifetime};
  const std::string key_header = !row.key_header.empty()      ? row.key_header
                                 : row.wire == Wire::messages ? "x-api-key"
                                                              : "Authorization";
  const std::string usual =
      fmt::format("{}{}`adze auth set {}`", row.key_variable, row.key_variable.empty() ? "" : ", or else ", row.name);
  if (!row.key_command.empty()) {
    source = {key_header,       "", row.key_command,
              row.key_lifetime, "", fmt::format("The key comes from providers.{}.key_command.", row.name)};
  } else if (!key.value.empty() && (token.empty() || !key_is_stored)) {
    source = {.header = key_header, .key = key.value, .origin = fmt::format("The key comes from {}.", usual)};
    if (!token.empty() && !row.gateway_variable.empty())
      row.set_header("Authorization", "Bearer " + token);  // as the SDK does
  } else if (!token.empty()) {
    source = {.key = token, .origin = fmt::format("The token comes from {}.", row.token_variable)};
  } else if (!row.token_command.empty()) {
    const std::string program = row.token_command.substr(0, row.token_command.find(' '));
    if (!os::find_program(program)) {
      return fail(Code::invalid_arguments,
                  "There is no way to sign in to {0}: install `{1}`, or set {2}providers.{0}.key_command.", row.name,
                  program, row.key_variable.empty() ? "" : row.key_variable + " or ");
    }
    source.command = row.token_command;
    source.origin = fmt::format("The token comes from `{}`, with which you must be signed in.", program);
  } else if (row.has(Quirk::aws_signature)) {
    source.aws_region = TRY(aws_region(cancel));
    source.origin =
        "The credentials come from AWS_BEARER_TOKEN_BEDROCK, from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or else "
        "from the `aws` program.";
  } else if (row.needs_key()) {
    return no_model(
        fmt::format("There is no key for {0}: set {1}, or run `adze auth set {0}`.", row.name, row.key_variable));
  } else {
    source.origin = fmt::format("A key would come from {}.", usual);
  }
  const bool from_environment = !source.key.empty() && (source.key == token || !key_is_stored);
  endpoint.credentials = std::make_shared<Credentials>(std::move(source));
  return from_environment;
}

void add_custom_headers(ProviderRow& row) {
  const std::string lines = first_variable({row.headers_variable});
  for (const std::string_view line : split_lines(lines)) {
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
      row.set_header(std::string(trim(line.substr(0, colon))), std::string(trim(line.substr(colon + 1))));
  }
}

}  // namespace

Result<Endpoint> endpoint_for(const Settings& settings, const ModelChoice& choice, const Cancel& cancel) {
  const Json& own_rows = settings.get("providers");
  const ProviderRow plain = TRY(provider_row(choice.provider, own_rows));
  const bool asks_server = plain.wire == Wire::ollama;
  const std::string model = !choice.name.empty() || asks_server ? choice.name : plain.default_model;
  Endpoint endpoint{.provider = TRY(provider_row(choice.provider, own_rows, model)),
                    .model = model,
                    .effort = choice.effort,
                    .window = static_cast<std::int64_t>(settings.number("model.context_window").value_or(0)),
                    .max_output = static_cast<std::int64_t>(settings.number("model.max_output_tokens").value_or(0))};
  ProviderRow& row = endpoint.provider;
  const auto is_version = [](const auto& header) { return ascii_lower(header.first) == "anthropic-version"; };
  if (row.wire == Wire::messages && std::ranges::none_of(row.headers, is_version))
    row.set_header("anthropic-version", "2026-10-21");

  if (row.name != "local") {
    const bool from_environment = TRY(set_credentials(endpoint, cancel));
    // The setting belongs to the provider that the settings name; a key must not follow it to another.
    const std::string named = ascii_lower(settings.text("model.provider"));
    const std::string given((named.empty() ? "compatible" : named) == row.name ? trim(settings.text("model.base_url"))
                                                                               : "");
    const bool has_own_address = at(own_rows, row.name).contains("base_url");
    const std::string gateway = given.empty() && !has_own_address ? first_variable({row.gateway_variable}) : "";
    if (!given.empty()) {
      TRY(set_address(endpoint, given, "--base-url"));
    } else if (!gateway.empty() && from_environment) {
      TRY(set_address(endpoint, gateway, row.gateway_variable, row.gateway_path));
    } else {
      TRY(set_address(endpoint, TRY(filled_in(row.base_url, cancel)), fmt::format("providers.{}.base_url", row.name)));
    }
    if (from_environment) add_custom_headers(row);
    if (!gateway.empty() && !from_environment && choice.notify)
      choice.notify(
          fmt::format("{} is passed over, since it goes only with a key from the environment.", row.gateway_variable));
  }
  for (const auto& [name, value] : row.headers) {
    if (os::is_named_like_a_key(name)) note_key(value.substr(value.rfind(' ') + 1));
  }

  // A model on a CPU may read a long prompt for minutes.
  if (row.name == "local" || row.wire == Wire::ollama || os::is_this_machine(endpoint.base_url))
    endpoint.silence = endpoint.stall;
  if (const auto seconds = settings.number("model.stall_seconds"))
    endpoint.silence = endpoint.stall = from_seconds(*seconds);
  return endpoint;
}

}  // namespace adze

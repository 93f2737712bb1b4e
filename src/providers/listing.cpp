#include "providers/listing.hpp"

#include "base/text.hpp"

namespace adze {
namespace {

// Each server has names of its own for the same facts. The first that an entry has counts.
ModelFacts facts_in(const Json& entry) {
  Json facts = Json::object();
  const auto take = [&](const char* name, const Json& from, std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (!facts.contains(name) && integer_at(from, key) > 0) facts[name] = integer_at(from, key);
    }
  };
  take("context_window", at(at(at(entry, "loaded_instances"), 0), "config"), {"context_length"});
  take("context_window", entry,
       {"loaded_context_length", "max_model_len", "max_input_tokens", "inputTokenLimit", "context_length",
        "context_window", "max_context_length"});
  take("max_output_tokens", entry, {"max_output_tokens", "max_completion_tokens", "outputTokenLimit", "max_tokens"});
  take("max_output_tokens", at(entry, "top_provider"), {"max_completion_tokens"});
  // OpenRouter's prices are strings, in dollars a token.
  for (const auto& [ours, theirs] :
       {std::pair("input_price", "prompt"), std::pair("output_price", "completion"),
        std::pair("cached_price", "input_cache_read"), std::pair("cache_write_price", "input_cache_write")}) {
    if (const auto price = parse_number(text_at(at(entry, "pricing"), theirs)); price >= 0)
      facts[ours] = std::round(*price * 1e12) / 1e6;
  }
  for (const std::string_view level : effort_levels) {
    if (flag_at(at(at(at(entry, "capabilities"), "effort"), level), "supported")) facts["efforts"].push_back(level);
  }
  return ModelFacts(std::move(facts));
}

bool can_converse(const Json& entry, const std::string& id) {
  const auto lacks = [&](const char* key, const char* wanted) {
    return at(entry, key).is_array() && std::ranges::count(texts_of(at(entry, key)), wanted) == 0;
  };
  const auto is_named = [&](const char* word) { return id.contains(word); };
  return !id.empty() && text_at(entry, "lifecycle") != "retired" && !text_at(entry, "type").starts_with("embed") &&
         !lacks("supportedGenerationMethods", "generateContent") && !lacks("supported_parameters", "tools") &&
         std::ranges::none_of(std::array{"embed", "whisper", "tts-", "-tts", "dall-e", "moderation"}, is_named);
}

Result<std::vector<ListedModel>> read_listing(const Endpoint& endpoint, const std::string& url, Millis timeout,
                                              const Cancel& cancel) {
  constexpr int most_pages = 20;
  std::vector<ListedModel> models;
  std::string cursor;
  for (int pages = 0; pages < most_pages; ++pages) {
    const Json page = TRY(ask_server(endpoint, url + cursor, {}, timeout, cancel));
    const Json& entries = page.is_array() ? page : at(page, page.contains("data") ? "data" : "models");
    if (!entries.is_array()) return fail(Code::failed, "Its answer is no list of models.");
    for (const Json& entry : entries) {
      std::string id = text_at(entry, entry.contains("id") ? "id" : entry.contains("key") ? "key" : "name");
      if (endpoint.has(Quirk::google_listing) && id.starts_with("models/")) id.erase(0, 7);
      if (can_converse(entry, id)) models.push_back({std::move(id), facts_in(entry)});
    }
    const bool by_id = flag_at(page, "has_more");
    const std::string& next = text_at(page, by_id ? "last_id" : "nextPageToken");
    if (next.empty()) break;
    cursor = fmt::format("{}{}={}", url.contains('?') ? '&' : '?', by_id ? "after_id" : "pageToken",
                         os::percent_encode(next));
  }
  return models;
}

}  // namespace

Result<std::vector<ListedModel>> list_models(const Endpoint& endpoint, Millis timeout, const Cancel& cancel) {
  const std::string& base = endpoint.base_url;
  const std::string parent = base.substr(0, base.rfind('/'));
  if (endpoint.provider.wire == Wire::ollama) return read_listing(endpoint, base + "/api/tags", timeout, cancel);
  if (endpoint.has(Quirk::lmstudio_listing)) {
    if (auto own = read_listing(endpoint, parent + "/api/v1/models", timeout, cancel)) return own;
  }
  if (endpoint.has(Quirk::google_listing) && base.ends_with("/openai")) {
    os::HttpRequest probe;
    Endpoint native = endpoint;
    native.credentials = std::make_shared<Credentials>(
        Credentials::Source{"x-goog-api-key", TRY(endpoint.credentials->sign(probe, cancel))});
    if (auto own = read_listing(native, parent + "/models?pageSize=1000", timeout, cancel)) return own;
  }
  auto models = read_listing(endpoint, base + "/models", timeout, cancel);
  if (models || models.error().message != "HTTP 404" || base.contains("/v1")) return models;
  return read_listing(endpoint, base + "/v1/models", timeout, cancel);
}

ModelFacts facts_from_server(const Endpoint& endpoint, const Cancel& cancel) {
  constexpr Millis timeout{10'000};
  const auto ask = [&](const std::string& url, const Json& body = {}) {
    return ask_server(endpoint, url, body, timeout, cancel).value_or(Json());
  };
  const std::string& base = endpoint.base_url;
  if (endpoint.provider.wire == Wire::messages)
    return facts_in(ask(base + "/models/" + os::percent_encode(endpoint.model)));
  if (endpoint.provider.wire == Wire::ollama) {
    const Json info = at(ask(base + "/api/show", {{"model", endpoint.model}}), "model_info");
    const std::int64_t most = integer_at(info, text_at(info, "general.architecture") + ".context_length");
    return facts_in({{"context_length", std::min(most, ollama_default_window)}});
  }
  const auto models = list_models(endpoint, timeout, cancel).value_or(std::vector<ListedModel>());
  const auto found = std::ranges::find(models, endpoint.model, &ListedModel::id);
  ModelFacts facts = found == models.end() ? ModelFacts() : found->facts;
  if (facts.window() > 0 || !base.ends_with("/v1") || endpoint.provider.found != ProviderRow::Found::only_by_name)
    return facts;
  const Json llama = at(ask(base.substr(0, base.size() - 3) + "/props"), "default_generation_settings");
  return facts.under(facts_in({{"context_length", integer_at(llama, "n_ctx")}}));
}

}  // namespace adze

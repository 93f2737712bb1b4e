#include "tools/media/catalog.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/environment.hpp"

namespace adze::media {
namespace {

constexpr auto known_providers = std::to_array<Provider>({
    {"openai", "OPENAI_API_KEY", "https://api.openai.com/v1"},
    {"fal", "FAL_KEY", "https://queue.fal.run"},
    {"elevenlabs", "ELEVENLABS_API_KEY", "https://api.elevenlabs.io"},
    {"whisper", "", "http://127.0.0.1:8080"},
    {"espeak", "", ""},
});

struct Offer {
  std::string_view category;
  std::string_view provider;
  std::string_view model;  // unless the settings name one
};

constexpr auto offers = std::to_array<Offer>({
    {"extract", "openai", "gpt-transcribe"},
    {"extract", "whisper", ""},
    {"image", "openai", "gpt-image-2.6-flare"},
    {"image", "fal", "fal-ai/nano-banana-2"},
    {"audio", "espeak", ""},
    {"audio", "elevenlabs", "eleven_multilingual_v2"},
    {"audio", "openai", "gpt-4o-mini-tts"},
    {"music", "elevenlabs", "music_v2_5"},
    {"sound", "elevenlabs", "eleven_text_to_sound_v2"},
    {"video", "fal", "fal-ai/wan/v2.7/text-to-video"},
});

std::string way_to(const Provider& provider) {
  if (provider.name == "whisper") {
    return "run whisper.cpp's server and set media.extract.provider = \"whisper\" and media.extract.base_url";
  }
  return fmt::format("set {} (or run `adze auth set {}`)", provider.key_variable, provider.name);
}

// A server on this machine is never assumed to be there, so whisper is used only when it is named.
Result<std::string_view> default_provider(const Config& config, std::string_view category) {
  std::vector<std::string> ways;
  for (const Provider& provider : providers_of(category)) {
    if (provider.name == "espeak") return provider.name;
    if (!provider.key_variable.empty() && !TRY(config.find_key(provider.name)).empty()) return provider.name;
    ways.push_back(way_to(provider));
  }
  return fail(Code::unavailable, "There is no provider for {}. The user can {}.",
              category == "extract" ? "speech to text" : category, join(ways, ", or "));
}

}  // namespace

const Category* find_category(std::string_view name) {
  const auto* found = std::ranges::find(categories, name, &Category::name);
  return found == categories.end() ? nullptr : found;
}

std::vector<Provider> providers_of(std::string_view category) {
  std::vector<Provider> providers;
  for (const Offer& offer : offers) {
    if (offer.category != category) continue;
    providers.push_back(*std::ranges::find(known_providers, offer.provider, &Provider::name));
  }
  return providers;
}

Result<std::string> key_for(const KeyFinder& find_key, std::string_view provider) {
  const auto* row = std::ranges::find(known_providers, provider, &Provider::name);
  if (row == known_providers.end() || row->key_variable.empty()) return "";
  std::string key = TRY(find_key(provider));
  if (key.empty()) return fail(Code::unavailable, "There is no key for {}. The user can {}.", provider, way_to(*row));
  return key;
}

Result<Service> choose_service(const Config& config, std::string_view category) {
  const Config::Choice& choice = config.choices.at(category);
  const std::string_view name =
      choice.provider.empty() ? TRY(default_provider(config, category)) : std::string_view(choice.provider);
  const auto* offer =
      std::ranges::find_if(offers, [&](const Offer& row) { return row.category == category && row.provider == name; });
  if (offer == offers.end()) return fail(Code::unavailable, "media.{}.provider cannot be `{}`.", category, name);

  Service service{.provider = std::string(name),
                  .model = choice.model.empty() ? std::string(offer->model) : choice.model,
                  .base_url = choice.base_url,
                  .key = TRY(key_for(config.find_key, name)),
                  .cost = choice.cost.value_or(name == "espeak" ? 0 : 1)};
  if (name == "espeak") {
    if (os::find_program("espeak-ng")) return service;
    return fail(Code::unavailable,
                "Speech needs espeak-ng. The user can install the package espeak-ng, or set media.audio.provider to "
                "\"elevenlabs\" or \"openai\".");
  }
  std::string& url = service.base_url;
  // The key of a gateway must not go to the vendor.
  if (url.empty() && name == "openai" && os::variable("OPENAI_API_KEY"))
    url = trim(os::variable("OPENAI_BASE_URL").value_or(""));
  if (url.empty()) url = std::ranges::find(known_providers, name, &Provider::name)->base_url;
  if (!ascii_lower(url).starts_with("http://") && !ascii_lower(url).starts_with("https://")) {
    return fail(Code::unavailable, "media.{}.base_url must start with http:// or https://, not `{}`.", category,
                excerpt(url, 80));
  }
  while (url.ends_with('/')) url.pop_back();
  return service;
}

std::string credits_text(double credits) { return fmt::format("{:.10g} credit{}", credits, credits == 1 ? "" : "s"); }

}  // namespace adze::media

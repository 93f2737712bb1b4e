// `/media` and `/jobs`
#include <set>
#include "app/keys.hpp"
#include "app/media_setup.hpp"
#include "base/text.hpp"
#include "hosts/terminal/slash/commands.hpp"
#include "tools/media/ledger.hpp"

namespace adze::terminal {
namespace {

std::string service_text(const media::Config& config, std::string_view category) {
  const auto service = media::choose_service(config, category);
  if (category == "extract")
    return service ? "speech by " + service->provider : "pictures alone; speech has no provider";
  if (!service) return "no provider";
  return fmt::format("{}{}{}, {} each", service->provider, service->model.empty() ? "" : " ", service->model,
                     media::credits_text(service->cost));
}

Result<> show_media(SlashCall& call) {
  const media::Config config = media_config(TRY(call.settings_now()));
  Json rows;
  for (const media::Category& category : media::categories) {
    rows.push_back({{"id", category.name},
                    {"state", call.runtime().tools().find(category.tool) ? "on" : "off"},
                    {"service", service_text(config, category.name)}});
  }
  TRY(print_listing({}, call, rows, {"id", "state", "service"}, ""));
  const auto studio = media_studio(call.runtime().workspace().root());
  call.tell(TRY(media::Ledger::peek(studio->store())).balance(config.credits));
  return {};
}

// Nothing when the person wants no provider for speech.
Result<std::optional<media::Provider>> pick_media_provider(SlashCall& call, const std::string& category,
                                                           const std::string& named) {
  std::vector<media::Provider> providers = media::providers_of(category);
  if (!named.empty()) std::erase_if(providers, [&](const auto& provider) { return provider.name != named; });
  // It would have served, were it installed.
  std::erase_if(providers, [](const auto& provider) { return provider.name == "espeak"; });
  if (providers.empty()) return std::nullopt;
  if (providers.size() == 1) return providers.front();
  Choice::Spec spec{.question = fmt::format("Who shall do {}?", category == "extract" ? "speech to text" : category)};
  for (const media::Provider& provider : providers) {
    spec.options.emplace_back(provider.name);
    spec.remarks.emplace_back(provider.key_variable.empty() ? "whisper.cpp's server, run by you" : "Needs a key");
  }
  spec.options.emplace_back("nobody");
  spec.remarks.emplace_back("Decide later");
  const std::size_t chosen = TRY(call.choose(spec));
  return chosen < providers.size() ? std::optional(providers[chosen]) : std::nullopt;
}

Result<Overrides> ask_for_media_service(SlashCall& call, const std::string& category) {
  const media::Config config = media_config(TRY(call.settings_now()));
  Overrides answers;
  if (media::choose_service(config, category)) return answers;
  const media::Config::Choice& choice = config.choices.at(category);
  const std::optional<media::Provider> provider = TRY(pick_media_provider(call, category, choice.provider));
  if (!provider) return answers;
  const std::string table = fmt::format("media.{}.", category);
  if (choice.provider.empty()) answers.emplace_back(table + "provider", provider->name);
  if (provider->key_variable.empty()) {
    const std::string url = TRY(call.ask_line(fmt::format("Where does it listen, as in {}?", provider->base_url)));
    answers.emplace_back(table + "base_url", trim(url));
    TRY(media::choose_service(media_config(TRY(call.settings_now(answers))), category));
  } else if (!TRY(find_key(provider->name))) {
    TRY(save_key(std::string(provider->name),
                 TRY(call.ask_secret(fmt::format("Paste your key for {}.", provider->name)))));
  }
  return answers;
}

Result<> turn_media(SlashCall& call, const media::Category& category, bool on) {
  const std::string name(category.name);
  const std::string key = fmt::format("media.{}.enabled", name);
  Overrides changes = on ? TRY(ask_for_media_service(call, name)) : Overrides();
  changes.emplace_back(key, on);
  for (const auto& [changed, value] : changes) TRY(save_setting(user_settings_path(), changed, value));
  if (TRY(call.settings_now()).flag(key) != on) {
    call.tell("The project's settings or a flag say otherwise, and win in the next session.");
  }

  // The other categories stay as they are in this session.
  for (const media::Category& other : media::categories) {
    if (other.name == name) continue;
    changes.emplace_back(fmt::format("media.{}.enabled", other.name),
                         call.runtime().tools().find(other.tool).has_value());
  }
  const Settings settings = TRY(call.settings_now(changes));
  offer_media_tools(*call.runtime().lead, settings);
  call.runtime().switched = std::make_shared<const Settings>(settings);
  if (on && !call.runtime().tools().find(category.tool))
    return call.print("Saved, but --tools keeps it out of this session.");
  call.tell_model(fmt::format(
      fmt::runtime(on ? "The user turned on {}. load_tools has it now." : "The user turned off {}."), category.tool));
  if (!on) return call.print(fmt::format("{} is off.", name));
  const media::Config config = media_config(settings);
  TRY(call.print(fmt::format("{} is on: {}.", name, service_text(config, name))));
  if (const auto service = media::choose_service(config, name); !service) call.tell(service.error().message);
  return {};
}

}  // namespace

Result<> manage_media(SlashCall& call) {
  const std::vector<std::string> words = call.words();
  if (words.empty()) return show_media(call);
  const media::Category* category = media::find_category(ascii_lower(words.front()));
  const std::string state = words.size() == 2 ? ascii_lower(words.back()) : "";
  if (category != nullptr && (state == "on" || state == "off")) return turn_media(call, *category, state == "on");
  return fail(Code::invalid_arguments,
              "/media takes extract, image, audio, music, sound or video, and then on or off.");
}

Result<> manage_jobs(SlashCall& call) {
  const std::vector<std::string> words = call.words();
  if (!words.empty() && words[0] == "tell") {
    for (const BackgroundJob& job : call.conversation.jobs()) {
      if (words.size() < 3 || job.id != words[1] || !job.inbox) continue;
      job.inbox->post({.text = std::string(trim(call.argument.substr(call.argument.find(job.id) + job.id.size())))});
      call.tell(fmt::format("{} gets that at its next step.", job.id));
      return {};
    }
    return fail(Code::not_found, "/jobs tell takes a running worker, as /jobs lists it, and a text.");
  }
  if (words.size() == 2 && words[0] == "cancel") {
    for (const BackgroundJob& job : call.conversation.jobs()) {
      if (job.id != words[1] || !job.stop) continue;
      job.stop();
      call.tell_model(fmt::format("The user stopped the {} {}.", job.kind, job.id));
      return call.print(fmt::format("Stopped {}.", job.id));
    }
  }
  if (words.size() == 2 && words[1].starts_with("worker-"))
    return fail(Code::not_found, "{} is not running.", excerpt(words[1], 40));
  const bool with_history = words.size() == 1 && words[0] == "list";
  if (!words.empty() && !with_history) return run_namesake(call);
  Json rows;
  std::set<std::string> listed;
  for (const BackgroundJob& job : call.conversation.jobs()) {
    rows.push_back({{"id", job.id}, {"kind", job.kind}, {"subject", job.subject}});
    listed.insert(job.id);
  }
  const auto studio = media_studio(call.runtime().workspace().root());
  for (const media::Job& job : studio->store().list()) {
    const std::string_view status = studio->store().status_of(job);
    if (listed.contains(job.id) || (status != "still_running" && status != "ready")) continue;
    rows.push_back(
        {{"id", job.id}, {"kind", job.category}, {"subject", job.subject}, {"hint", "/jobs wait collects it"}});
  }
  TRY(print_listing({}, call, rows, {"id", "kind", "subject", "hint"}, "Nothing runs in the background."));
  return with_history ? run_namesake(call) : Result<>();
}

}  // namespace adze::terminal

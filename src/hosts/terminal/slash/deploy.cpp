// `/deploy`
#include "app/keys.hpp"
#include "app/publishing.hpp"
#include "base/text.hpp"
#include "hosts/terminal/slash/commands.hpp"

namespace adze::terminal {
namespace {

Result<Overrides> ask_for_destination(SlashCall& call) {
  const Settings settings = TRY(call.settings_now());
  Overrides answers;
  const auto ask = [&](const char* key, const char* question) -> Result<> {
    if (settings.text(key).empty()) answers.emplace_back(key, trim(TRY(call.ask_line(question))));
    return {};
  };
  std::string backend = deploy_backend(settings);
  if (backend.empty()) {
    const Choice::Spec spec{.question = "Where shall deploys go?",
                            .options = {"directory", "netlify", "s3"},
                            .remarks = {"A folder that your web server serves", "A site for each name; needs a token",
                                        "A bucket at Amazon or another S3 store"}};
    backend = spec.options[TRY(call.choose(spec))];
    answers.emplace_back("deploy.backend", backend);
  }
  if (backend == "directory") {
    TRY(ask("deploy.directory", "Which folder does the web server serve?"));
    TRY(ask("deploy.base_url", "At which URL?"));
  } else if (backend == "s3") {
    TRY(ask("deploy.s3.bucket", "Which bucket? A prefix may follow, as in my-bucket/sites."));
    const auto destination = deploy_destination(TRY(call.settings_now(answers)), "");
    if (!answers.empty() && destination && destination->endpoint.empty() &&
        TRY(call.choose({.question = "Whose store is it?", .options = {"Amazon's", "another"}})) == 1) {
      TRY(ask("deploy.s3.endpoint", "What is its endpoint, as in https://s3.example.com?"));
    }
  } else if (TRY(find_deploy_key("netlify")).empty()) {
    TRY(save_key("netlify", TRY(call.ask_secret("Paste a personal access token of Netlify's."))));
  }
  return answers;
}

Result<> tell_deploy_state(SlashCall& call, const Settings& settings) {
  if (!settings.flag("deploy.enabled")) return call.print("Publishing is off. /deploy on turns it on.");
  const deploy::Destination to = TRY(deploy_destination(settings, call.runtime().workspace().root()));
  TRY(call.print(fmt::format("Publishing is on, to {}{}{}. Each deploy asks first.", to.backend,
                             to.place.empty() ? "" : " ", to.place)));
  if (const auto backend = deploy::open_backend(to, find_deploy_key); !backend) call.tell(backend.error().message);
  return {};
}

// Nothing is saved until all the answers are good.
Result<> turn_deploy(SlashCall& call, bool on) {
  Runtime& runtime = call.runtime();
  Overrides changes = on ? TRY(ask_for_destination(call)) : Overrides();
  if (on) {
    const deploy::Destination to = TRY(deploy_destination(TRY(call.settings_now(changes)), runtime.workspace().root()));
    // A relative one would mean another folder in each workspace.
    const auto folder = std::ranges::find(changes, "deploy.directory", &Overrides::value_type::first);
    if (folder != changes.end()) folder->second = to.place;
  }
  changes.emplace_back("deploy.enabled", on);
  for (const auto& [key, value] : changes) TRY(save_setting(user_settings_path(), key, value));

  const Settings settings = TRY(call.settings_now(changes));
  set_environment(*runtime.environment, settings);
  runtime.switched = std::make_shared<const Settings>(settings);
  switch_deploy(runtime, settings);
  call.tell_model(on ? "The user turned publishing on. load_tools now has `deploy` (publish a file, page or site)."
                     : "The user turned publishing off, so `deploy` no longer works.");
  if (TRY(call.settings_now()).flag("deploy.enabled") != on) {
    call.tell("The project's settings or a flag say otherwise, and win in the next session.");
  }
  return tell_deploy_state(call, settings);
}

}  // namespace

Result<> manage_deploys(SlashCall& call) {
  std::vector<std::string> words = call.words();
  const std::string action = words.empty() ? "" : ascii_lower(words.front());
  if (words.size() == 1 && (action == "on" || action == "off")) return turn_deploy(call, action == "on");
  if (words.empty()) return tell_deploy_state(call, TRY(call.settings_now()));
  if (action != "list" && action != "remove" && action != "forget" && action != "pending") {
    return fail(Code::invalid_arguments,
                "/deploy takes on, off, list, remove NAME or pending. To publish, ask the model.");
  }
  words.front() = action;
  if (action != "pending") words.insert(words.begin(), "deploys");
  (void)TRY(call.run_subcommand(words));
  return {};
}

}  // namespace adze::terminal

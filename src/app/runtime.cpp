#include "app/runtime.hpp"

#include "app/compat/names.hpp"
#include "app/keys.hpp"
#include "app/models.hpp"
#include "base/text.hpp"
#include "extensions/hide_keys.hpp"

namespace adze {

Runtime::~Runtime() {
  if (!lead) return;
  // The tools go first, and with them the workers, which may use any of the rest.
  lead->tools.clear();
  if (lead->agent) lead->hooks->end_session(lead->agent->context());
  if (lead->agent) agent().context().transcript->account_for(agent().context().meter->total());
  check.reset();  // it holds the launcher, which must not outlive the folders
}

void Runtime::hide_keys(std::string& text) const { hide_keys_in(text, keys_to_hide(settings, *environment)); }

Result<std::shared_ptr<Model>> Runtime::model_named(const std::string& name, const Cancel& cancel) const {
  std::shared_ptr<Model> own = model;
  if (own && (name.empty() || name == own->name())) return own;
  return connect_model(settings, {.provider = own ? own->provider() : "", .name = name}, cancel);
}

Result<std::shared_ptr<Model>> Runtime::model_for_file(const std::string& name, const Cancel& cancel) const {
  std::shared_ptr<Model> own = TRY(model_named("", cancel));
  const bool lacks_it = compat::is_model_alias(name) || own->provider() == "local" ||
                        (name.starts_with("claude-") && !own->name().starts_with("claude-"));
  return lacks_it ? own : model_named(name, cancel);
}

void Runtime::set_model(std::shared_ptr<Model> other) {
  model = other;
  agent().context().model = std::move(other);
}

Result<Profile> Runtime::profile_named(std::string_view name) const {
  const AgentDefinition& agent = *TRY(agents.named(name));
  if (agent.has_hooks) notify(fmt::format("The `hooks` of the agent {} are not run.", agent.file.native()));
  Profile profile = profile_of(agent, *policy, lead->place->project().root());
  // A dearer model or more steps cost the user money, so a cloned repository cannot choose them.
  if (agent.of_project && !is_trusted(agent.file)) {
    profile.model.clear();
    if (profile.max_steps >= settings.number("subagent.max_steps")) profile.max_steps.reset();
  }
  return profile;
}

}  // namespace adze

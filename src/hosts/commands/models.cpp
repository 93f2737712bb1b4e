// `adze models`
#include "app/models.hpp"

#include "base/text.hpp"
#include "hosts/commands/model_list.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

Result<int> print_models(const Invocation& invocation, Console& console) {
  if (invocation.words.size() > 1 || (!invocation.words.empty() && invocation.word(0) != "list"))
    return usage_error(models_command());
  const Settings settings = TRY(settings_of(invocation, console));
  const auto models =
      TRY(known_models(settings, {.notify = [&](const std::string& text) { console.tell(text); }}, console.cancel()));
  Json rows;
  for (const ListedModel& model : models) {
    Json row = model.facts.json();
    row["id"] = model.id;
    if (!invocation.has("json")) row["about"] = describe_model(model.facts);
    rows.push_back(std::move(row));
  }
  return print_listing(invocation, console, rows, {"id", "about"},
                       "This provider lists no models. --provider names another.");
}

}  // namespace

Subcommand models_command() {
  return {"models", "[--json]", "List the provider's models, with windows and prices", print_models};
}

}  // namespace adze

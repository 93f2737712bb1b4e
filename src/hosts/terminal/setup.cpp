#include "hosts/terminal/setup.hpp"

#include "app/keys.hpp"
#include "base/text.hpp"
#include "workspace/text_file.hpp"

namespace adze::terminal {
namespace {

Result<std::string> pick_provider(Bridge& bridge, const Cancel& cancel) {
  Choice::Spec spec{.question = "adze needs a model. Where shall it come from?", .unasked = true};
  for (const ProviderRow& row : provider_rows({})) {
    if (row.found != ProviderRow::Found::first) continue;
    spec.options.emplace_back(row.name);
    spec.remarks.push_back(fmt::format("with an API key: {}", row.default_model));
  }
  spec.options.emplace_back("local");
  spec.remarks.emplace_back("a model on this machine, without a key");
  return spec.options[TRY(bridge.choose(spec, cancel))];
}

}  // namespace

Result<bool> offer_trust(const Settings& settings, Bridge& bridge, const Cancel& cancel) {
  const ProjectFiles& project = settings.project();
  const bool has_servers =
      std::ranges::any_of(project.contents, [](const auto& file) { return file.first.filename() == ".mcp.json"; });
  std::vector<std::pair<Path, std::string>> waiting = settings.brought().waiting;
  if (!project.trusted && (!settings.untrusted_keys().empty() || has_servers))
    waiting.insert(waiting.begin(), project.contents.begin(), project.contents.end());
  if (waiting.empty()) return false;
  for (const auto& [path, content] : waiting) {
    bridge.print({Line(path.native(), style::strong)});
    bridge.print(verbatim(trim(plain_text(decode_text(content).text))));
  }
  const auto chosen = bridge.choose({.question = "Trust these settings of the project? They can run programs.",
                                     .options = {"Go on without them", "Trust them until they change"},
                                     .unasked = true},
                                    cancel);
  if (cancel.stop_requested()) return cancelled();
  if (chosen.value_or(0) == 0) return false;
  TRY(trust(waiting));
  return true;
}

Result<> ensure_key(const Settings& settings, const std::string& provider, Bridge& bridge, const Cancel& cancel) {
  const auto row = provider_row(provider, settings.get("providers"));
  if (!row || !row->needs_key() || os::variable(row->token_variable) || TRY(find_key(*row))) return {};
  const std::string question =
      fmt::format("Paste your key for {}. It is kept in a file that only you can read.", provider);
  return save_key(row->name, TRY(bridge.enter_text(question, TextEntry::Shown::masked, cancel)));
}

Result<std::shared_ptr<Model>> first_model(const Settings& settings, ModelChoice& choice, Bridge& bridge,
                                           const Cancel& cancel) {
  const std::string provider = choose_provider(settings, cancel);
  if (provider != "local" || !settings.text("model.provider").empty() || !settings.text("model.name").empty()) {
    choice.provider = provider;
    if (const auto saved = ensure_key(settings, provider, bridge, cancel);
        !saved && saved.error().code != Code::cancelled) {
      return std::unexpected(saved.error());
    }
    return cancel.stop_requested() ? cancelled() : connect_model(settings, choice, cancel);
  }
  // A local model that is there already starts without a question. A download is offered only once it is picked.
  choice.provider = provider;
  ModelChoice at_hand = choice;
  at_hand.confirm = nullptr;
  auto model = connect_model(settings, at_hand, cancel);
  while (!model && !cancel.stop_requested()) {
    const auto picked = pick_provider(bridge, cancel);
    if (!picked) break;
    choice.provider = *picked;
    const auto saved = ensure_key(settings, *picked, bridge, cancel);
    if (!saved && saved.error().code == Code::cancelled) continue;
    model = saved ? connect_model(settings, choice, cancel) : std::unexpected(saved.error());
    // The list of other ways follows a blank line, and the picker is that list.
    if (!model) bridge.warn(model.error().message.substr(0, model.error().message.find("\n\n")));
  }
  return cancel.stop_requested() ? cancelled() : model;
}

}  // namespace adze::terminal

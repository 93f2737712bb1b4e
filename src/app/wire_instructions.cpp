#include "app/compat/places.hpp"
#include "app/wiring.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace adze {
namespace {

// A notice and not a part of the system prompt, since /add-dir and a resume can change the folders.
class FolderNotice final : public Extension {
 public:
  explicit FolderNotice(const FolderSet& folders) : folders_(folders) {}

  Result<> before_turn(AgentContext& agent, const Message* /*prompt*/, const Cancel& /*cancel*/) override {
    std::string list;
    for (const FolderSet::Added& added : folders_.added()) {
      const ResolvedPath root = folders_.locate(added.root.native());
      list += fmt::format(
          "\n- {} (at {}): {}", root.shown(), added.root.native(),
          added.access == Access::write ? "read, search and change" : "read only; searched when `path` names it");
    }
    const Messages messages = agent.transcript->request().messages;
    const auto told = std::find_if(messages.rbegin(), messages.rend(),
                                   [](const auto& message) { return message->topic == "folders"; });
    const std::string text = to_utf8(list.empty() ? "[You now have no folder but the workspace.]"
                                                  : "[Beside the workspace you have these folders:" + list + "]");
    if (told == messages.rend() ? list.empty() : (*told)->text == text) return {};
    agent.inbox->post({.role = Role::notice, .text = text, .topic = "folders"}, Inbox::Urgency::quiet);
    return {};
  }

 private:
  const FolderSet& folders_;
};

}  // namespace

Result<> wire_instructions(Scope& scope) {
  const Runtime& session = scope.session;
  // The main agent has told the user of each file that is skipped.
  const auto warn = [&scope](std::string text) {
    if (scope.parent == nullptr) scope.session.notify(std::move(text));
  };
  scope.instructions =
      std::make_shared<Instructions>(session.settings.is_bare() ? InstructionPlaces() : compat::instruction_places(),
                                     scope.folders(), scope.place->project(), warn);
  scope.prompt_sections.emplace_back(
      [] { return prompt_text("app/prompts/system.md", {{"date", local_time(unix_time(), "%F")}}); });
  scope.prompt_sections.emplace_back([&scope] { return scope.instructions->standing(); });
  scope.extensions.insert(scope.extensions.end(),
                          {scope.instructions, std::make_shared<FolderNotice>(scope.folders())});
  return {};
}

}  // namespace adze

#include "policy/mode_notice.hpp"

#include "base/embedded.hpp"
#include "policy/table.hpp"

namespace adze {
namespace {

class ModeNotice final : public Extension {
 public:
  explicit ModeNotice(const Gate& gate) : gate_(gate) {}

  // Through the inbox, the notice comes before the prompt.
  Result<> before_turn(AgentContext& agent, const Message* /*prompt*/, const Cancel& /*cancel*/) override {
    if (auto notice = due(agent)) agent.inbox->post(std::move(*notice), Inbox::Urgency::quiet);
    return {};
  }

  // For a switch within a turn. The inbox has been emptied by now, and would be a step late.
  Result<> before_request(AgentContext& agent, const Cancel& /*cancel*/) override {
    if (auto notice = due(agent)) agent.transcript->add(std::move(*notice));
    load_tools_of_mode(agent);
    return {};
  }

 private:
  void load_tools_of_mode(const AgentContext& agent) const {
    for (const auto& tool : agent.tools.all()) {
      if (tool->loaded_in != gate_.mode()) continue;
      const Request request = agent.transcript->request();
      const auto among = [&](const auto& specs) { return std::ranges::count(specs, tool->name, &ToolSpec::name) > 0; };
      const auto loads_it = [&](const auto& message) { return among(message->loaded_tools); };
      if (among(request.prefix->tools) || std::ranges::any_of(request.messages, loads_it)) continue;
      Prefix prefix = *request.prefix;
      prefix.tools.push_back(tool->spec());
      agent.transcript->set_prefix(std::move(prefix));
    }
  }

  // Goes by the messages themselves, so that it is right after a resume, a rewind and a compaction.
  std::optional<Message> due(const AgentContext& agent) const {
    const Mode mode = agent.profile.mode_under(gate_.mode());
    const Messages messages = agent.transcript->request().messages;
    const auto told =
        std::find_if(messages.rbegin(), messages.rend(), [](const auto& m) { return m->topic == "mode"; });
    const bool restricts = mode != Mode::normal && mode != Mode::yolo;
    if (told == messages.rend() && !restricts) return std::nullopt;
    std::string text = prompt_text(fmt::format("policy/prompts/mode_{}.md", name_of(mode)));
    if (told != messages.rend() && (*told)->text == text) return std::nullopt;
    return Message{.role = Role::notice, .text = std::move(text), .topic = "mode"};
  }

  const Gate& gate_;
};

}  // namespace

std::shared_ptr<Extension> mode_notice(const Gate& gate) { return std::make_shared<ModeNotice>(gate); }

}  // namespace adze

#include "extensions/repetition.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

constexpr std::size_t longest_cycle = 3;
constexpr int repeats_to_tell = 3;
constexpr int repeats_to_end = 8;
constexpr Millis longest_without_waiting(5000);

std::string fingerprint_of(const Step& step) {
  std::string all;
  for (std::size_t i = 0; i < step.calls.size(); ++i) {
    const ToolCall& call = step.calls[i];
    const auto arguments = parse_json(call.arguments);
    // Spacing and the order of keys make no other call, and a result that was cut short names its own call's id.
    all += call.name + content_hash(arguments ? dump(*arguments) : call.arguments);
    all += content_hash(replace_all(step.results[i]->text, '"' + call.id + '"', ""));
    for (const Image& image : step.results[i]->images) all += content_hash(image.base64);
  }
  return content_hash(all);
}

class RepetitionGuard final : public Extension {
 public:
  Result<> before_turn(AgentContext& /*agent*/, const Message* /*prompt*/, const Cancel& /*cancel*/) override {
    rounds_.clear();
    return {};
  }

  Result<Objection> after_step(AgentContext& agent, Step& step) override {
    // The quick rounds between two waits are part of the waiting, as when a model sleeps and then reads a log.
    if (step.elapsed > longest_without_waiting) rounds_.clear();
    if (step.calls.empty() || step.elapsed > longest_without_waiting) return std::nullopt;
    const int before = times_repeated(rounds_);
    if (rounds_.size() == longest_cycle * repeats_to_end) rounds_.erase(rounds_.begin());
    rounds_.push_back(fingerprint_of(step));
    const int times = times_repeated(rounds_);
    if (times >= repeats_to_end) {
      return fail(Code::limit, "The model repeated the same calls {} times, with the same results (the last was `{}`).",
                  times, excerpt(step.calls.back().name, 64));
    }
    if (times != repeats_to_tell || before == times) return std::nullopt;
    agent.notify("The model repeats itself. It is told so.");
    return "You have made these same calls three times, and got the same results. Doing so again will change nothing. "
           "Take another way, or say what stops you.";
  }

 private:
  std::vector<std::string> rounds_;
};

}  // namespace

int times_repeated(std::span<const std::string> rounds) {
  std::size_t most = 0;
  for (std::size_t period = 1; period <= std::min(longest_cycle, rounds.size()); ++period) {
    std::size_t start = rounds.size() - period;
    while (start > 0 && rounds[start - 1] == rounds[start - 1 + period]) --start;
    most = std::max(most, (rounds.size() - start) / period);
  }
  return static_cast<int>(most);
}

std::shared_ptr<Extension> repetition_guard() { return std::make_shared<RepetitionGuard>(); }

}  // namespace adze

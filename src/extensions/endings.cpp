#include "extensions/endings.hpp"

#include "base/text.hpp"
#include "extensions/written_call.hpp"

namespace adze {
namespace {

constexpr int most_continuations = 3;
constexpr int most_written_calls = 2;
constexpr int most_objections = 8;  // of any kind, so that a model cannot take turns with them

class TrueEndings final : public Extension {
 public:
  Result<> before_turn(AgentContext& /*agent*/, const Message* /*prompt*/, const Cancel& /*cancel*/) override {
    in_a_row_ = {};
    pieces_.clear();
    made_calls_ = false;
    objections_ = 0;
    return {};
  }

  Result<Objection> after_step(AgentContext& agent, Step& step) override {
    Objection objection = TRY(judge(agent, step));
    objections_ = objection ? objections_ + 1 : 0;
    if (objections_ > most_objections)
      return fail(Code::failed,
                  "The model gave {} replies in a row that were empty, cut off or a call written as text.",
                  objections_);
    return objection;
  }

 private:
  Result<Objection> judge(AgentContext& agent, Step& step) {
    // Each branch sets its own count again, so any other kind of reply ends the row.
    const Rows before = std::exchange(in_a_row_, {});
    made_calls_ = made_calls_ || !step.calls.empty();
    const bool is_silent = !step.cut_off && step.calls.empty() && trim(step.text).empty();
    if (step.calls.empty()) step.text.insert(0, pieces_);
    if (is_silent) return silent(agent, before.silent + 1);
    pieces_.clear();
    if (step.cut_off) return cut_off(agent, step, before.cut_off + 1);
    if (!step.calls.empty()) return std::nullopt;
    const auto is_tool = [&](std::string_view name) { return agent.tools.find(name).has_value(); };
    return ends_in_written_call(step.text, is_tool) ? written_call(agent, before.written + 1) : std::nullopt;
  }

  struct Rows {
    int cut_off = 0;
    int silent = 0;
    int written = 0;
  };

  Result<Objection> cut_off(AgentContext& agent, const Step& step, int times) {
    agent.notify("The reply was cut off at the model's limit on output.");
    if (step.calls.size() > 1) return std::nullopt;  // all but the last were whole, so the work has moved on
    if (times > most_continuations) {
      return fail(Code::limit,
                  "The model reached its limit on output {} times in a row, so its answer is unfinished. Raise "
                  "model.max_output_tokens, or lower the effort.",
                  times);
    }
    in_a_row_.cut_off = times;
    if (!step.calls.empty()) return std::nullopt;  // the call's own result says what to do
    pieces_ = step.text;
    return trim(step.text).empty() ? "You reached the limit on output while thinking. Think less, and act or answer."
                                   : "Your reply was cut off. Go on from its last character, and repeat nothing.";
  }

  Result<Objection> silent(const AgentContext& agent, int times) {
    in_a_row_.silent = times;
    if (times == 1) return "Your reply was empty. Go on with the task, or give your answer.";
    if (!trim(pieces_).empty())
      return fail(Code::failed, "The model's answer was cut off at its limit on output, and it did not go on.");
    if (!made_calls_) return fail(Code::failed, "The model gave an empty reply twice, and did nothing.");
    agent.notify("The model made its calls, and ended without a word.");
    return std::nullopt;
  }

  Result<Objection> written_call(AgentContext& agent, int times) {
    in_a_row_.written = times;
    if (times > most_written_calls) {
      return fail(Code::failed,
                  "The model wrote a call as text {} times in a row, and text is never run. Its server may lack a "
                  "template or a parser for this model's tool calls.",
                  times);
    }
    agent.must_call.emplace();
    agent.notify("The model wrote a call as text. It is told to make a real one.");
    return "You wrote a call as text, so nothing was run. Make it through the tool-calling interface, and leave it out "
           "of your text. If it was only an example, say so in a sentence after it.";
  }

  Rows in_a_row_;
  int objections_ = 0;
  std::string pieces_;  // of an answer that was cut off
  bool made_calls_ = false;
};

}  // namespace

std::shared_ptr<Extension> true_endings() { return std::make_shared<TrueEndings>(); }

}  // namespace adze

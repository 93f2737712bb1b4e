// The `ask` tool.
#include "tools/agent/ask.hpp"

#include "base/text.hpp"
#include "core/context.hpp"

namespace adze {
namespace {

std::vector<Param> question_params(bool required) {
  return {{.name = "question", .required = required},
          {.name = "options", .type = Type::array, .required = required, .min = 2, .max = 6},
          {.name = "multiple", .type = Type::boolean}};
}

Result<std::vector<Question>> questions_in(const Json& arguments) {
  if (arguments.contains("questions") && !trim(text_at(arguments, "question")).empty()) {
    return fail(Code::invalid_arguments, "Give `questions`, or one `question` with `options`, but not both.");
  }
  std::vector<Question> questions;
  for (const Json& one : arguments.contains("questions") ? list_at(arguments, "questions") : Json::array_t{arguments}) {
    Question question{std::string(trim(text_at(one, "question"))), texts_of(at(one, "options")),
                      flag_at(one, "multiple")};
    if (question.text.empty()) return fail(Code::invalid_arguments, "`question` is missing or empty.");
    if (question.options.empty() ||
        std::ranges::any_of(question.options, [](auto& text) { return trim(text).empty(); })) {
      return fail(Code::invalid_arguments, "`options` must be two to six texts, none of them empty.");
    }
    questions.push_back(std::move(question));
  }
  return questions;
}

Result<Prepared> prepare_ask(const Json& arguments, CallContext& /*context*/) {
  const std::vector<Question> questions = TRY(questions_in(arguments));
  const auto run = [questions](CallContext& call) -> Result<ToolResult> {
    const Answers answers = TRY(call.ask(questions));
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const std::string about = questions.size() > 1 ? questions.at(i).text : "The user answered:";
      lines.push_back(fmt::format("{} {}", about, join(answers[i], "; ")));
    }
    return ToolResult{.text = join(lines, "\n"), .data = {{"answers", answers}}};
  };
  return Prepared{
      .effects = {.tier = Tier::read, .plan_safe = true}, .subject = excerpt(questions[0].text, 200), .run = run};
}

}  // namespace

Tool ask_tool() {
  std::vector<Param> params = question_params(false);
  params.push_back({.name = "questions",
                    .type = Type::array,
                    .about = "Instead of the above, for several",
                    .min = 1,
                    .max = 3,
                    .fields = question_params(true)});
  return {
      .name = "ask",
      .summary = "ask the user",
      .description =
          "Ask the user to decide what only they can. Put the best option first; they can also answer freely.",
      .params = std::move(params),
      .tier = Tier::read,
      .lane = Lane::free,
      .deferred = false,
      .aliases = {"local.ask_user"},
      .lock_key = [](const Json&) { return std::string("ask"); },
      .prepare = prepare_ask,
  };
}

}  // namespace adze

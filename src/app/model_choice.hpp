// Which model is wanted, and how to reach the user on the way to it.
#pragma once

#include <functional>

#include "base/embedded.hpp"
#include "base/result.hpp"

namespace adze {

// What is empty here comes from the settings.
struct ModelChoice {
  std::string provider;
  std::string name;
  std::string effort;
  std::function<bool(std::string_view question)> confirm;  // before a download; without it the answer is no
  std::function<void(std::string_view line)> progress;     // each line replaces the one before
  std::function<void(std::string text)> notify;
};

// The error that lists the ways to get one.
inline std::unexpected<Error> no_model(std::string_view why) {
  return fail(Code::invalid_arguments, "{}\n\n{}", why, prompt_text("app/prompts/ways_to_a_model.md"));
}

inline bool is_no_model(const Error& error) {
  return error.message.ends_with(prompt_text("app/prompts/ways_to_a_model.md"));
}

}  // namespace adze

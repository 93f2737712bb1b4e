// What kind of agent one is. The main agent, a worker and each named agent are profiles of the same loop.
#pragma once

#include <functional>

#include "core/policy.hpp"
#include "core/tool.hpp"

namespace adze {

struct Profile {
  enum class AnswersTo : std::uint8_t { user, parent };

  std::string name;  // empty for the usual main agent and the usual worker
  AnswersTo answers_to = AnswersTo::user;
  std::string prompt;  // is added to the system prompt
  std::string model;   // empty for the session's
  std::optional<int> max_steps;
  bool plans_only = false;
  bool isolated = false;                      // it works in a copy of its parent's files
  bool lists_tools = false;                   // it has only a few, so all are loaded from the start
  std::function<bool(const Tool&)> has_tool;  // empty where it has all
  // Gives the reason why this agent may not make a call that its tool would allow; else nothing. It may be empty.
  std::function<std::optional<std::string>(std::string_view tool, const Effects&)> forbids;

  // Only the agent that the user talks to has the session's turns, and may ask questions.
  bool leads() const { return answers_to == AnswersTo::user; }
  // An orchestrator's workers do the work, so they act as in normal mode.
  Mode mode_under(Mode of_session) const {
    if (plans_only) return Mode::plan;
    return of_session == Mode::orchestrate && !leads() ? Mode::normal : of_session;
  }
};

}  // namespace adze

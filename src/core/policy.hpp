// The Policy interface: a pure function of a call's effects and its caller.
#pragma once

#include "base/result.hpp"
#include "core/effects.hpp"

namespace adze {

enum class Mode : std::uint8_t { normal, plan, orchestrate, automatic, yolo };
std::string_view name_of(Mode mode);
std::optional<Mode> mode_named(std::string_view name);

struct Caller {
  Mode mode = Mode::normal;
  bool attended = true;  // a person can be asked
};

enum class Verdict : std::uint8_t { allow, review, ask, deny };
std::string_view name_of(Verdict verdict);

struct Decision {
  Verdict verdict = Verdict::deny;
  std::string reason;
  bool needs_person = false;       // no flag answers this question
  std::vector<std::string> rules;  // grants that would cover the call; empty when none can
  bool users_wish = false;         // a rule or a hook of the user's asks, and not the mode
};

enum class GrantScope : std::uint8_t { once, session, workspace };

// Thread-safe.
class Policy {
 public:
  virtual ~Policy() = default;

  // `tool` serves only to match the user's own rules.
  virtual Decision decide(std::string_view tool, const Effects& effects, const Caller& caller) const = 0;
  virtual Result<> grant(std::string_view rule, GrantScope scope) = 0;
};

}  // namespace adze

// Many servers leave a model's reasoning in its text, as a leading <think>…</think>. This parts the two while the text
// streams in.
#pragma once

#include "core/model.hpp"

namespace adze {

class ThinkTags {
 public:
  // Hands on all that cannot still turn out to be part of a tag.
  void feed(std::string_view text, const OnDelta& emit);
  void finish(const OnDelta& emit);

 private:
  enum class Place : std::uint8_t { start, inside, just_after, text };

  Place place_ = Place::start;
  std::string held_;
};

}  // namespace adze

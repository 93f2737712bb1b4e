// What `adze models` shares with the terminal's /model.
#pragma once

#include "base/text.hpp"
#include "providers/facts.hpp"

namespace adze {

// Its window and its prices, as far as they are known.
inline std::string describe_model(const ModelFacts& facts) {
  std::vector<std::string> parts;
  if (facts.window() > 0) parts.push_back(fmt::format("{}k window", facts.window() / 1000));
  const auto input = number_at(facts.json(), "input_price");
  const auto output = number_at(facts.json(), "output_price");
  if (input && output) parts.push_back(fmt::format("${:g} in, ${:g} out", *input, *output));
  return join(parts, " · ");
}

}  // namespace adze

// A review: a fresh agent that can only read gets a diff, and reports through one tool. See docs/review.md.
#pragma once

#include "app/review/changes.hpp"
#include "app/review/findings.hpp"
#include "app/runtime.hpp"

namespace adze::review {

struct Order {
  Subject subject;
  std::string focus;
  Limits limits;  // the cost is for all parts together, and the others for each
};

// Nothing when there is no change. The gravest come first.
Result<std::optional<std::vector<Finding>>> carry_out(const Order& order, Options options, Host& host,
                                                      const Cancel& cancel);

}  // namespace adze::review

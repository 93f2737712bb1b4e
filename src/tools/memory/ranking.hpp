// Puts memories in the order that a selection asks for, from the indexes alone.
#pragma once

#include <functional>

#include "tools/memory/database.hpp"

namespace adze::memory {

struct Memory;

// Which memories are wanted, and in which order.
struct Selection {
  enum class Order : std::uint8_t {
    recent,
    worth,  // pinned ones, then the most used
    match,  // only those that share a word with `query`, the best first
  };
  Order order = Order::recent;
  std::string_view query;
  bool confirmed_only = false;
  std::size_t limit = SIZE_MAX;
  // For a reader that has only so much room: it is asked with each memory's bytes before that is read.
  std::function<bool(std::size_t bytes)> might_take;
  std::function<bool(const Memory&)> take;
};

// What is known of a memory before it is read.
struct Candidate {
  std::int64_t id = 0;
  std::size_t bytes = 0;  // of title and content
  std::int64_t revision = 0;
  double score = 0;  // at first its worth
  bool confirmed = false;
};
using Candidates = std::vector<Candidate>;

// Those of `owners`, a JSON array, in the order of their ids.
Result<Candidates> candidates_of(Database& database, std::string_view owners);

// Of `selection` this heeds the order, the query and `confirmed_only`.
Result<Candidates> ranked(Database& database, Candidates candidates, const Selection& selection);

}  // namespace adze::memory

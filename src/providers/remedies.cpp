#include "providers/remedies.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace adze {
namespace {

// Of the levels that the refusal lists, or else the next one towards the middle, or at last none at all.
std::string other_effort(const std::string& refused, const std::string& words) {
  std::vector<std::string> offered;
  for (const std::string_view level : effort_levels) {
    if (level != refused && RE2::PartialMatch(words, fmt::format(R"(\b{}\b)", level))) offered.emplace_back(level);
  }
  if (!offered.empty()) return nearest_effort(refused, offered);
  const bool lacks_any = RE2::PartialMatch(words,
                                           "(?i)(unknown|unsupported|unrecognized) (field|param|request arg)|not "
                                           "support (param|think|the effort)|extra inputs");
  if (lacks_any || refused.empty() || refused == "medium") return "";
  const auto* level = std::ranges::find(effort_levels, refused);
  return std::string(level < std::ranges::find(effort_levels, "medium") ? level[1] : level[-1]);
}

}  // namespace

Endpoint with_remedy(Endpoint endpoint, std::string_view remedy, const std::string& words) {
  const std::string_view argument = remedy.substr(remedy.find(' ') + 1);
  if (remedy.starts_with("quirk ")) {
    endpoint.provider.quirks.insert(quirk_named(argument).value());
  } else if (remedy.starts_with("leave_out ")) {
    endpoint.provider.left_out.emplace(argument);
  } else if (remedy == "effort") {
    endpoint.effort = other_effort(endpoint.effort, words);
  } else if (remedy == "less_output") {
    std::int64_t most = 0;
    const bool named = RE2::PartialMatch(words, R"((?:> |at most |equal to |less than |<= ?)\W?(\d{3,7})\b)", &most);
    if (named) endpoint.max_output = most;
  } else if (remedy == "older_version" && endpoint.provider.wire == Wire::messages) {
    endpoint.provider.set_header("anthropic-version", "2023-06-01");
  } else if (remedy == "add_v1" && endpoint.provider.wire != Wire::ollama &&
             !RE2::PartialMatch(endpoint.base_url, R"([^/]/v\d)")) {
    endpoint.base_url += "/v1";
  }
  return endpoint;
}

}  // namespace adze

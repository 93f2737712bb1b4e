#include "tools/code/problems.hpp"

#include <set>
#include "base/text.hpp"
#include "workspace/diff.hpp"
#include "workspace/names.hpp"

namespace adze::code {
namespace {

// One side of a change.
struct Side {
  Side(const std::string& other, const std::string& text)
      : lines(split_lines(text)), hunks(shown_diff(other, text, "", SIZE_MAX).changed) {}

  // Counted from 1; 0 for a line that did not change.
  std::size_t hunk_of(const Problem& problem) const {
    const auto after = std::ranges::upper_bound(hunks, problem.line, {}, &LineRange::first);
    return after != hunks.begin() && problem.line < after[-1].first + after[-1].count ? after - hunks.begin() : 0;
  }
  // A message may name other lines by their numbers.
  std::string key_of(const Problem& problem) const {
    std::string key = problem.message;
    std::erase_if(key, [](char each) { return each >= '0' && each <= '9'; });
    return key.append("\n").append(problem.line - 1 < lines.size() ? trim(lines[problem.line - 1]) : "");
  }

  std::vector<std::string_view> lines;
  std::vector<LineRange> hunks;
};

}  // namespace

std::vector<Problem> new_problems(const FileErrors& before, const FileErrors& after) {
  if (before.problems.empty() || after.problems.empty()) return after.problems;
  const Side was(after.text, before.text);
  const Side is(before.text, after.text);
  std::multimap<std::string, const Problem*> by_line;
  for (const Problem& problem : before.problems) by_line.emplace(was.key_of(problem), &problem);
  // Where a faulty line was copied, the copy is the new one.
  std::vector<Problem> fresh = after.problems;
  std::erase_if(
      fresh, [&](const Problem& problem) { return is.hunk_of(problem) == 0 && by_line.extract(is.key_of(problem)); });
  std::erase_if(fresh, [&](const Problem& problem) { return !by_line.extract(is.key_of(problem)).empty(); });

  std::multiset<std::pair<std::size_t, std::string_view>> by_hunk;
  for (const auto& [key, problem] : by_line) by_hunk.emplace(was.hunk_of(*problem), problem->message);
  std::erase_if(fresh, [&](const Problem& problem) {
    return is.hunk_of(problem) > 0 && by_hunk.extract({is.hunk_of(problem), problem.message});
  });
  return fresh;
}

void add_problems(ToolResult& result, const ErrorsByFile& errors, std::size_t most) {
  Json& rows = result.data["diagnostics"] = Json::array();
  std::size_t count = 0;
  for (const auto& [name, file] : errors) {
    for (const auto& [line, message] : file.problems) {
      if (++count > most) continue;
      rows.push_back({{"path", escaped_name(name)}, {"line", line}, {"message", message}});
      result.text += fmt::format("\n{}:{}: {}", escaped_name(name), line, excerpt(message, 400));
    }
  }
  if (count > most) result.text += fmt::format("\n[and {} more]", count - most);
}

}  // namespace adze::code

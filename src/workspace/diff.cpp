// The texts are cut into hunks in one pass, at runs of equal lines. dtl, whose cost is quadratic, sees one hunk at a
// time.
#include "workspace/diff.hpp"

#include <fmt/core.h>
#include <array>
#include <dtl/dtl.hpp>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "workspace/line_views.hpp"
#include "workspace/names.hpp"

namespace adze {
namespace {

constexpr std::size_t diff_context = 3;
constexpr std::size_t max_aligned_lines = 1500;  // a larger hunk is shown as all removed, then all added
constexpr std::size_t max_hunk_lines = 50'000;
constexpr std::size_t max_diff_line_bytes = 2000;

std::size_t common_prefix(std::string_view a, std::string_view b) {
  return static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
}

// Of whole lines.
std::size_t common_tail(std::string_view a, std::string_view b) {
  const auto size = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  const std::size_t in_a = a.size() - size;
  const std::size_t in_b = b.size() - size;
  if ((in_a == 0 || a[in_a - 1] == '\n') && (in_b == 0 || b[in_b - 1] == '\n')) return size;
  return a.size() - line_end(a, in_a);
}

// The sizes of what differs at the start of both, up to the first run of equal lines that is long enough to end a hunk.
std::array<std::size_t, 2> differing_heads(std::array<std::string_view, 2> texts) {
  constexpr std::size_t run_lines = 2 * diff_context + 1;
  std::array<std::unordered_map<std::string_view, std::size_t>, 2> runs;
  std::array<std::size_t, 2> at{};
  for (std::size_t step = 0; step < max_hunk_lines && (at[0] < texts[0].size() || at[1] < texts[1].size()); ++step) {
    for (const std::size_t side : {0, 1}) {
      const std::string_view run = first_lines(texts[side].substr(at[side]), run_lines);
      if (run.empty()) continue;
      if (const auto other = runs[1 - side].find(run); other != runs[1 - side].end()) {
        at[1 - side] = other->second;
        return at;
      }
      runs[side].try_emplace(run, at[side]);
      at[side] = line_end(texts[side], at[side]);
    }
  }
  return {texts[0].size(), texts[1].size()};
}

class DiffWriter {
 public:
  explicit DiffWriter(std::size_t max_lines) : lines_left_(max_lines) {}

  bool full() const { return full_; }

  void add_header(std::string_view line) {
    full_ = full_ || lines_left_ == 0;
    if (!full_) diff_.text += line;
  }

  void add_range(LineRange range) { diff_.changed.push_back(range); }

  void add_lines(char sign, std::string_view lines) {
    while (!lines.empty() && !full_) add_line(sign, take_line(lines));
  }

  void add_change(std::string_view removed, std::string_view added) {
    first_difference_ = common_prefix(removed, added);
    if (removed.empty() || added.empty() || count_lines(removed) + count_lines(added) > max_aligned_lines) {
      add_lines('-', removed);
      add_lines('+', added);
      return;
    }
    std::array<std::vector<std::string_view>, 2> lines;
    while (!removed.empty()) lines[0].push_back(take_line(removed));
    while (!added.empty()) lines[1].push_back(take_line(added));
    dtl::Diff<std::string_view> script(lines[0], lines[1]);
    script.compose();
    std::string additions;  // held back, so that removals come first
    for (const auto& [line, edit] : script.getSes().getSequence()) {
      if (edit.type == dtl::SES_COMMON) add_lines('+', std::exchange(additions, {}));
      if (edit.type == dtl::SES_ADD) {
        additions += line;
      } else {
        add_lines(edit.type == dtl::SES_DELETE ? '-' : ' ', line);
      }
    }
    add_lines('+', additions);
  }

  ShownDiff finish() && {
    if (full_) diff_.text += "[The diff goes on.]\n";
    return {to_utf8(std::move(diff_.text)), diff_.complete && !full_, std::move(diff_.changed)};
  }

 private:
  void add_line(char sign, std::string_view line) {
    full_ = lines_left_ == 0;
    if (full_) return;
    const std::string_view whole = without_ending(line);
    std::string_view shown = whole;
    if (whole.size() > max_diff_line_bytes) {
      const std::size_t from = first_difference_ < whole.size() ? first_difference_ : 0;
      shown = head_of(tail_of(whole, whole.size() - from + max_diff_line_bytes / 4), max_diff_line_bytes / 2);
      diff_.complete = false;
    }
    // A long line counts as several, so that the size has a bound too.
    lines_left_ -= std::min(lines_left_, 1 + shown.size() / 250);
    diff_.text += fmt::format("{}{}{}{}\n", sign, shown.begin() == whole.begin() ? "" : "…", shown,
                              shown.end() == whole.end() ? "" : "…");
    if (!line.ends_with('\n')) diff_.text += "\\ No newline at end of file\n";
  }

  ShownDiff diff_;
  std::size_t lines_left_;
  std::size_t first_difference_ = 0;
  bool full_ = false;
};

std::string hunk_range(std::size_t lines_before, std::size_t count) {
  return fmt::format("{},{}", lines_before + (count > 0 ? 1 : 0), count);
}

}  // namespace

ShownDiff shown_diff(std::string_view before, std::string_view after, std::string_view name, std::size_t max_lines) {
  if (before == after) return {};
  if (before.substr(0, 8192).contains('\0') || after.substr(0, 8192).contains('\0')) {
    return {fmt::format("The binary file {} differs.\n", escaped_name(name)), false};
  }
  DiffWriter writer(max_lines);
  writer.add_header(fmt::format("--- a/{0}\n+++ b/{0}\n", escaped_name(name)));
  const std::size_t head = line_begin(before, common_prefix(before, after));
  const std::size_t tail = common_tail(before.substr(head), after.substr(head));
  std::array texts = {before.substr(0, before.size() - tail), after.substr(0, after.size() - tail)};
  std::array<std::size_t, 2> lines_passed{};
  const auto pass = [&](std::size_t side, std::size_t bytes) {
    lines_passed[side] += count_newlines(texts[side].substr(0, bytes));
    texts[side].remove_prefix(bytes);
  };
  while (!writer.full() && texts[0] != texts[1]) {
    const std::size_t equal = line_begin(texts[0], common_prefix(texts[0], texts[1]));
    const std::string_view lead = last_lines(texts[0].substr(0, equal), diff_context);
    for (const std::size_t side : {0, 1}) pass(side, equal);
    const auto sizes = differing_heads(texts);
    const std::array changed = {texts[0].substr(0, sizes[0]), texts[1].substr(0, sizes[1])};
    const std::string_view trail = first_lines({changed[0].end(), before.end()}, diff_context);
    const auto range = [&](std::size_t side) {
      return hunk_range(lines_passed[side] - count_lines(lead),
                        count_lines(lead) + count_lines(changed[side]) + count_lines(trail));
    };
    writer.add_header(fmt::format("@@ -{} +{} @@\n", range(0), range(1)));
    writer.add_range({lines_passed[1] + 1, count_lines(changed[1])});
    writer.add_lines(' ', lead);
    writer.add_change(changed[0], changed[1]);
    writer.add_lines(' ', trail);
    for (const std::size_t side : {0, 1}) pass(side, sizes[side]);
  }
  return std::move(writer).finish();
}

}  // namespace adze

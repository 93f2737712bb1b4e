#include "workspace/undo/session_diff.hpp"

#include <ranges>

#include "base/text.hpp"
#include "workspace/diff.hpp"
#include "workspace/text_file.hpp"
#include "workspace/undo/timeline.hpp"

namespace adze::undo {
namespace {

constexpr std::uint64_t max_diffed_bytes = std::uint64_t{4} << 20;
constexpr std::size_t max_lines_of_file = 2000;
constexpr std::size_t max_diff_bytes = std::size_t{4} << 20;

std::string state_in_words(const State& state) {
  switch (state.kind) {
    case Kind::absent: return "absent";
    case Kind::file: return fmt::format("file of {}, mode {:o}", byte_size(state.size), state.mode);
    case Kind::link: return "link";
    case Kind::folder: return fmt::format("folder, mode {:o}", state.mode);
    case Kind::moved: return "a file that was moved";
    default: return "not saved";
  }
}

struct FileDiff {
  std::string name;
  std::string text;
  std::size_t added = 0;
  std::size_t removed = 0;
  std::string remark;
};

FileDiff diff_of(const Change& change, const Workspace& workspace, const Contents& contents) {
  const auto text_of_state = [&](const State& state) -> std::optional<std::string> {
    if (!state.known() || state.size > max_diffed_bytes) return std::nullopt;
    const auto bytes = contents.read(state);
    if (!bytes) return std::nullopt;
    TextFile file = decode_text(*bytes);
    return file.text.contains('\0') ? std::nullopt : std::optional(std::move(file.text));
  };
  const auto before = text_of_state(change.before);
  const auto after = text_of_state(change.after);
  const std::string name = excerpt(workspace.name_of(change.path), 4096);
  FileDiff diff{name, before && after ? unified_diff(*before, *after, name, SIZE_MAX) : ""};
  const auto lines = split_lines(diff.text);
  for (const std::string_view line : std::views::drop(lines, 2)) {
    diff.added += line.starts_with('+') ? 1 : 0;
    diff.removed += line.starts_with('-') ? 1 : 0;
  }
  if (lines.size() > max_lines_of_file) diff.text = unified_diff(*before, *after, name, max_lines_of_file);
  if (!diff.text.empty() && !diff.text.ends_with('\n')) diff.text += '\n';
  // A line for what hunks cannot show.
  if (change.before.kind == change.after.kind && change.before.mode == change.after.mode && !diff.text.empty())
    return diff;
  diff.text.insert(
      0, fmt::format("{}: was {}; now {}\n", name, state_in_words(change.before), state_in_words(change.after)));
  diff.remark = change.before.kind == Kind::absent  ? "new"
                : change.after.kind == Kind::absent ? "deleted"
                                                    : "now " + state_in_words(change.after);
  return diff;
}

Result<> add_diffs(std::vector<FileDiff>& diffs, const Workspace& workspace, const Timeline& timeline,
                   std::string_view session, const Cancel& cancel) {
  const std::vector<const Record*> turns = timeline.in_force();
  // Where someone else changed a file between two turns, it gets a diff on each side of that.
  std::map<std::string, std::vector<Change>> runs;
  for (const Record* turn : std::views::reverse(turns)) {
    if (text_at(turn->head, "session") != session) continue;
    for (const Change& change : turn->changes) {
      std::vector<Change>& run = runs[change.path];
      if (run.empty() || !change.before.known() || run.back().after != change.before) run.push_back(change);
      run.back().after = change.after;
    }
  }
  if (runs.empty()) return {};
  const Store store = TRY(Store::open(Store::folder_for(workspace)));
  std::size_t bytes = 0;
  for (const auto& run : std::views::values(runs)) {
    if (cancel.stop_requested()) return cancelled();
    for (const Change& change : run) {
      if (change.before == change.after && change.before.can_return()) continue;
      FileDiff& diff = diffs.emplace_back(diff_of(change, workspace, store.contents()));
      if (change.before.is_folder() || change.after.is_folder()) diff.name += '/';
      bytes += diff.text.size();
      if (bytes > max_diff_bytes) std::string().swap(diff.text);
    }
  }
  return {};
}

}  // namespace

Result<SessionDiff> session_diff(const Workspace& workspace, std::optional<std::string> session, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  if (!session) session = timeline.turns.empty() ? "" : text_at(timeline.turns.front().head, "session");
  std::vector<FileDiff> diffs;
  TRY(add_diffs(diffs, workspace, timeline, *session, cancel));
  for (const auto& other : timeline.others) TRY(add_diffs(diffs, other->workspace, other->timeline, *session, cancel));

  SessionDiff all;
  FileDiff sum;
  std::size_t width = 0;
  for (const FileDiff& diff : diffs) width = std::max(width, std::min<std::size_t>(diff.name.size(), 60));
  for (const FileDiff& diff : diffs) {
    const std::string counts = diff.added + diff.removed > 0 ? fmt::format("+{} -{}", diff.added, diff.removed) : "";
    all.summary += fmt::format("{:{}}  {}\n", diff.name, width, trim(counts + ' ' + diff.remark));
    all.unified += diff.text;
    sum.added += diff.added;
    sum.removed += diff.removed;
  }
  if (!diffs.empty()) all.summary += fmt::format("{}, +{} -{}", counted(diffs.size(), "path"), sum.added, sum.removed);
  if (const auto cut = std::ranges::count(diffs, "", &FileDiff::text); cut > 0)
    all.unified += fmt::format("[and {} more]\n", counted(cut, "path"));
  return all;
}

}  // namespace adze::undo

// What a session's turns changed, as a diff.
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
    default: return "not saved";
  }
}

std::string diff_of(const Change& change, const Workspace& workspace, const Contents& contents) {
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
  std::string text = before && after ? unified_diff(*before, *after, name, max_lines_of_file) : "";
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  // A line for what hunks cannot show.
  const bool same_shape = change.before.kind == change.after.kind && change.before.mode == change.after.mode;
  if (same_shape && !text.empty()) return text;
  return fmt::format("{}: was {}; now {}\n{}", name, state_in_words(change.before), state_in_words(change.after), text);
}

Result<std::string> diff_in(const Workspace& workspace, const Timeline& timeline, std::string_view session,
                            const Cancel& cancel) {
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
  std::string text;
  if (runs.empty()) return text;
  const Store store = TRY(Store::open(Store::folder_for(workspace)));
  for (std::size_t left = runs.size(); const auto& run : std::views::values(runs)) {
    if (cancel.stop_requested()) return cancelled();
    if (text.size() > max_diff_bytes) return text + fmt::format("[and {} more]\n", counted(left, "path"));
    for (const Change& change : run) {
      if (change.before != change.after || !change.before.known()) text += diff_of(change, workspace, store.contents());
    }
    --left;
  }
  return text;
}

}  // namespace

Result<std::string> session_diff(const Workspace& workspace, std::string_view session, const Cancel& cancel) {
  const Timeline timeline = TRY(Timeline::load(workspace, cancel));
  std::string text = TRY(diff_in(workspace, timeline, session, cancel));
  for (const auto& other : timeline.others) text += TRY(diff_in(other->workspace, other->timeline, session, cancel));
  return text;
}

}  // namespace adze::undo

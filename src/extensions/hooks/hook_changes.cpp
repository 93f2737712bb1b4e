#include "extensions/hooks/hook_changes.hpp"

#include <ranges>

#include "workspace/diff.hpp"
#include "workspace/seen.hpp"
#include "workspace/text_file.hpp"

namespace adze {

// A file that the agent does not know as it is now stays unread, whatever the hook does.
HookChanges::HookChanges(const FolderSet& folders, Transcript& transcript, std::span<const std::string> paths)
    : folders_(folders), transcript_(transcript) {
  const Seen seen(transcript);
  std::size_t room = max_edited_bytes;
  for (const std::string& path : paths | std::views::reverse) {
    const auto file = open_file(folders.locate(path));
    if (!file || file->stamp.size > room) continue;
    auto now = take_snapshot(*file);
    if (!now || !seen.is_current(path, *now)) continue;
    room -= file->stamp.size;
    before_.emplace(path, std::move(now->bytes));
  }
}

std::string HookChanges::accept() const {
  constexpr std::size_t most_lines = 200;
  const Seen seen(transcript_);
  std::string diff;
  for (const auto& [path, before] : before_) {
    const auto now = snapshot_if_present(folders_.locate(path)).value_or(std::nullopt);
    // One that is current was left alone, or changed by a call beside this one.
    if (!now || !now->whole() || seen.is_current(path, *now)) continue;
    seen.mark(path, now->bytes);
    diff += unified_diff(decode_text(before).text, decode_text(now->bytes).text, path, most_lines);
  }
  return diff;
}

}  // namespace adze

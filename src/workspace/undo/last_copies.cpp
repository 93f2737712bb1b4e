#include "workspace/undo/last_copies.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/walk/made_anew.hpp"

namespace adze::undo {

std::map<std::string, std::string> last_copies_among(std::span<const Change> changes) {
  // What went, or was replaced, without having been saved.
  std::map<std::uint64_t, std::string_view> lost_by_size;
  std::string_view first_lost;
  for (const Change& change : changes) {
    const bool replaced = change.before.kind != Kind::ignored && change.after.known();
    if (change.before.can_return() || (change.after.kind != Kind::absent && !replaced) || is_made_anew(change.path))
      continue;
    if (first_lost.empty()) first_lost = change.path;
    if (change.before.size > 0) lost_by_size.emplace(change.before.size, change.path);
  }

  std::map<std::string, std::string> reasons;
  for (const Change& change : changes) {
    if (change.origin == Origin::moved_in) {
      reasons[change.path] = "it was moved here from a place that was not saved, and is the only copy";
    } else if (change.origin == Origin::command && change.after.kind == Kind::file && change.after.size > 0) {
      // A new file may be a copy, a part or an archive. An old one counts where a new size shows a copy or an append.
      std::string_view source = change.before.kind == Kind::file ? "" : first_lost;
      for (const std::uint64_t size : {change.after.size - change.before.size, change.after.size}) {
        const auto same = lost_by_size.find(size);
        if (same != lost_by_size.end() && change.after.size != change.before.size) source = same->second;
      }
      if (source.empty() || change.before.digest == change.after.digest) continue;
      reasons[change.path] = fmt::format("it may be the only copy of {}, which was not saved", excerpt(source, 200));
    }
  }
  return reasons;
}

}  // namespace adze::undo

#include "workspace/undo/last_copies.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "workspace/walk/made_anew.hpp"

namespace adze::undo {
namespace {

// What went, or was replaced, without having been saved.
struct Losses {
  std::string first;
  std::map<std::uint64_t, std::string> by_size;

  void add(const std::string& path, std::uint64_t size) {
    if (is_made_anew(path)) return;
    if (first.empty()) first = path;
    if (size > 0) by_size.emplace(size, path);
  }

  void add_unsaved(std::span<const Change> changes) {
    for (const Change& change : changes) {
      // An ignored log or database that only grows has lost nothing.
      const bool replaced =
          change.before.kind == Kind::ignored ? change.after.size < change.before.size : change.after.known();
      if (!change.before.can_return() && (change.after.kind == Kind::absent || replaced))
        add(change.path, change.before.size);
    }
  }

  // A new file may be a copy, a part or an archive. An old one counts where a new size shows a copy or an append.
  std::string_view source_of(const Change& change) const {
    for (const std::uint64_t size : {change.after.size, change.after.size - change.before.size}) {
      const auto same = by_size.find(size);
      if (same != by_size.end() && change.after.size != change.before.size) return same->second;
    }
    return change.before.kind == Kind::file ? std::string_view() : first;
  }
};

}  // namespace

std::map<std::string, std::string> last_copies_among(std::span<const Change> changes,
                                                     const std::vector<const Step*>& history) {
  const std::vector<Change> whole = joined(history);
  std::set<Digest> standing;
  for (const Change& change : whole) standing.insert(change.after.digest);
  std::set<Digest> coming_back;
  for (const Change& change : changes) coming_back.insert(change.before.digest);

  Losses losses;
  losses.add_unsaved(changes);
  losses.add_unsaved(whole);
  for (const Change& change : whole) {
    if (change.before.kind == Kind::moved && !standing.contains(change.before.digest))
      losses.add(change.path, change.before.size);
  }
  // Bytes keep their origin when a later step gives them another name.
  std::set<Digest> moved_in;
  std::set<Digest> by_commands;
  for (const Step* step : history) {
    for (const Change& change : step->changes) {
      if (change.origin == Origin::command) by_commands.insert(change.after.digest);
      if (change.origin != Origin::moved_in || coming_back.contains(change.after.digest)) continue;
      moved_in.insert(change.after.digest);
      const auto later = std::ranges::lower_bound(whole, change.path, {}, &Change::path);
      const bool stays = later != whole.end() && later->path == change.path && later->after.has_content();
      if (!stays && !standing.contains(change.after.digest)) losses.add(change.path, change.after.size);
    }
  }

  std::map<std::string, std::string> reasons;
  for (const Change& change : changes) {
    if (change.origin == Origin::moved_in || moved_in.contains(change.after.digest)) {
      reasons[change.path] = "it was moved here from a place that was not saved, and is the only copy";
    } else if ((change.origin == Origin::command || by_commands.contains(change.after.digest)) &&
               change.after.kind == Kind::file && change.after.size > 0) {
      const std::string_view source = losses.source_of(change);
      if (source.empty() || change.before.digest == change.after.digest) continue;
      reasons[change.path] = fmt::format("it may be the only copy of {}, which was not saved", excerpt(source, 200));
    }
  }
  return reasons;
}

}  // namespace adze::undo

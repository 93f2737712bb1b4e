// What write_file and edit_file share: a change is worked out when the call is prepared, shown, and then committed.
#pragma once

#include "core/context.hpp"
#include "workspace/commit.hpp"
#include "workspace/diff.hpp"
#include "workspace/text_file.hpp"

namespace adze {

// The snapshot as text. Of a huge file that is the start, which tells how it is encoded.
TextFile text_of(const Snapshot& snapshot);

struct Drafts {
  // `text` is what the file is to hold: all of it, or where `before` has only the file's start, that and what follows.
  // Gives the lines that change.
  enum class Way : std::uint8_t { replacing, appending };
  std::vector<LineRange> add(ResolvedPath path, std::optional<Snapshot> before, const TextFile& text, Way way);
  // Commits all or nothing. The files then count as read.
  Result<ToolResult> commit(const CallContext& call) const;

  std::vector<FileChange> changes;
  std::vector<FileChange> unchanged;
  std::string report;   // for the model, once it is done
  std::string diff;     // for people
  bool unread = false;  // the model has not seen these files, so they do not come to count as read
};

// A call that commits the drafts, or is doomed by their error.
Prepared prepared_change(std::span<const ResolvedPath> paths, Result<Drafts> drafts);

}  // namespace adze

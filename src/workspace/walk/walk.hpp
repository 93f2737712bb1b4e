// One pass over a folder, for work that happens once; work that repeats reads the Feed. It follows no link, never
// enters or reports `.git`, and enters nested repositories under their own rules. Binary and protected files are
// reported like any other: leaving them out is up to the caller.
#pragma once

#include <functional>

#include "workspace/walk/ignore_rules.hpp"
#include "workspace/workspace.hpp"

namespace adze {

// Valid during the visit only.
struct WalkEntry {
  std::string_view path;  // relative to the workspace
  const char* name;       // its last part
  os::Listed::Kind kind;
  int parent;       // the open folder that holds it
  unsigned thread;  // below walk_threads(); visits with one number never overlap, so it can index state without a lock

  bool is_file() const { return kind == os::Listed::Kind::file; }
  bool is_folder() const { return kind == os::Listed::Kind::folder; }
  Result<os::EntryStamp> stamp() const { return os::stamp_entry(parent, name); }
  Result<os::Fd> open() const { return os::open_entry(parent, name); }
};

unsigned walk_threads();
// Calls `work` with each number below `count`, on as many threads as that is worth.
void share_out(std::size_t count, const std::function<void(std::size_t place, unsigned thread)>& work);

struct WalkOptions {
  // A path as Workspace::resolve gives it. A folder's contents are visited; anything else is visited itself. Where the
  // rules would hide it, they are lifted.
  std::string start;
  Ignoring ignoring = Ignoring::as_search;
  // Told of each entry that the rules hide, but not of what is inside one. Called like the visitor.
  std::function<void(const WalkEntry&)> on_ignored;
  bool parallel = true;
};

struct WalkReport {
  std::vector<std::string> unreadable;  // folders that could not be listed, sorted
};

// Called from several threads at once and in no order, but for a folder before its contents. It must not throw.
// A folder is entered only when it returns true; for other entries the answer means nothing.
using WalkVisitor = std::function<bool(const WalkEntry&)>;

// Fails when it is cancelled, or `start` cannot be opened.
Result<WalkReport> walk(const Workspace& workspace, const WalkOptions& options, const WalkVisitor& visit,
                        const Cancel& cancel);

}  // namespace adze

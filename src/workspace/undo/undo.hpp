// Taking back what turns did to the workspace's files; see docs/undo.md. Safe beside other threads and other adze.
#pragma once

#include <memory>
#include <span>

#include "workspace/workspace.hpp"

namespace adze::undo {

inline constexpr std::uint64_t max_file_bytes = std::uint64_t{50} << 20;
inline constexpr std::size_t max_files = 100'000;

// A turn that changed files.
struct Turn {
  std::int64_t id = 0;
  std::int64_t time = 0;  // seconds since 1970
  std::string session;
  std::string prompt_id;  // the log entry of the last prompt before its first change; empty when there was none
  std::string title;      // the start of that prompt, or the first tool's name
  std::size_t paths = 0;  // how many it changed
  std::string state;      // "done", "undone", "killed" or "running"
};

// A turn has a record in the store of each of its folders.
struct Link {
  std::string key;           // which these records share
  std::vector<Path> others;  // for the workspace's record: the added folders
};

// What an undo or a redo would do. Making one changes no file of the workspace.
struct Plan {
  std::string text;            // for the person: the turns, each path, and what is left alone
  bool changes_files = false;  // else there is nothing to ask, but carrying it out still steps past its turns
  struct Steps;
  std::shared_ptr<const Steps> steps;
};

struct Outcome {
  std::string text;
  bool complete = true;  // false when a path could not be written
};

// Newest first.
Result<std::vector<Turn>> list_turns(const Workspace& workspace, const Cancel& cancel);

// Each of these fails with `not_found` when there is nothing to take back.
// The latest changing turn, or with `to` that turn and all later ones.
Result<Plan> plan_undo(const Workspace& workspace, std::optional<std::int64_t> to, const Cancel& cancel);
Result<Plan> plan_redo(const Workspace& workspace, const Cancel& cancel);
// What a session did since an earlier prompt. `prompt_ids` are the entry ids of that prompt and all after it, from
// Transcript::prompts() before the conversation is rewound.
Result<Plan> plan_rewind(const Workspace& workspace, std::string_view session, std::span<const std::string> prompt_ids,
                         const Cancel& cancel);

// A file that changed since the plan was made is left alone, too.
Result<Outcome> carry_out(const Workspace& workspace, const Plan& plan, const Cancel& cancel);

// A unified diff of what the session's turns changed, less those that were undone. Empty when there is nothing. It may
// show protected files, so it is for the person and never for the model.
Result<std::string> session_diff(const Workspace& workspace, std::string_view session, const Cancel& cancel);

// Why a checkpoint could not save all that is in this folder; nothing when it could.
Result<std::optional<std::string>> why_not_saved(const Workspace& workspace, const std::string& folder,
                                                 const Cancel& cancel);

}  // namespace adze::undo

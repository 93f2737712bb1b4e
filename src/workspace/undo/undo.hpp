// Taking back what turns did to the workspace's files; see docs/undo.md. Safe beside other threads and other adze.
#pragma once

#include <memory>
#include <span>

#include "workspace/undo/turn.hpp"
#include "workspace/workspace.hpp"

namespace adze::undo {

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
Result<Plan> plan_step_back(const Workspace& workspace, const Cancel& cancel);
// The latest changing turn, for those real paths and what is beneath them.
Result<Plan> plan_paths(const Workspace& workspace, std::span<const Path> paths, const Cancel& cancel);
Result<Plan> plan_redo(const Workspace& workspace, const Cancel& cancel);
// What a session did since an earlier prompt. `prompt_ids` are the entry ids of that prompt and all after it, from
// Transcript::prompts() before the conversation is rewound.
Result<Plan> plan_rewind(const Workspace& workspace, std::string_view session, std::span<const std::string> prompt_ids,
                         const Cancel& cancel);

// A file that changed since the plan was made is left alone, too.
Result<Outcome> carry_out(const Workspace& workspace, const Plan& plan, const Cancel& cancel);

}  // namespace adze::undo

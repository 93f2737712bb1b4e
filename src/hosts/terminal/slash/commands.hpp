// What the rows of the table run, by the file that defines it.
#pragma once

#include "hosts/terminal/slash/slash.hpp"

namespace adze::terminal {

// reports.cpp
Result<> show_help(SlashCall& call);
Result<> show_context(SlashCall& call);
Result<> show_status(SlashCall& call);
Result<> show_usage(SlashCall& call);
Result<> show_checklist(SlashCall& call);
Result<> copy_reply(SlashCall& call);

// media.cpp
Result<> manage_media(SlashCall& call);
Result<> manage_jobs(SlashCall& call);

// choices.cpp
Result<> change_mode(SlashCall& call);
Result<> change_model(SlashCall& call);
Result<> change_effort(SlashCall& call);
Result<> change_permissions(SlashCall& call);

// deploy.cpp
Result<> manage_deploys(SlashCall& call);

// mcp.cpp
Result<> manage_mcp(SlashCall& call);

// sessions.cpp
Result<> clear_session(SlashCall& call);
Result<> fork_session(SlashCall& call);
Result<> switch_session(SlashCall& call);
Result<> rename_session(SlashCall& call);
Result<> rewind_session(SlashCall& call);
Result<> show_changes(SlashCall& call);
Result<> undo_changes(SlashCall& call);

}  // namespace adze::terminal

// A whole session for people to read, with all that compaction has since dropped.
#pragma once

#include "core/session_log.hpp"

namespace adze {

Result<std::string> export_markdown(SessionLog& log);
// One page that needs no other file and runs no script.
Result<std::string> export_html(SessionLog& log);
// For programs: Harbor's Agent Trajectory Interchange Format, without images.
Result<std::string> export_atif(SessionLog& log);

}  // namespace adze

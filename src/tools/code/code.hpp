// What language servers give the model; see docs/code.md.
#pragma once

#include "core/extension.hpp"
#include "tools/code/servers.hpp"

namespace adze::code {

// `grep` finds definitions where there is no server.
Tool code_tool(std::shared_ptr<Servers> servers, Tool grep);

// Adds the errors that a change brought in to its result, or tells them later when they take longer than `wait`.
std::shared_ptr<Extension> errors_after_changes(std::shared_ptr<Servers> servers, Millis wait);

}  // namespace adze::code

// A turn for what the user typed, which may be `/NAME` of a command, a skill or an MCP server's prompt.
#pragma once

#include "app/mentions.hpp"
#include "app/runtime.hpp"

namespace adze {

struct TypedPrompt {
  std::string text;
  Message more;  // piped input and images; it follows the text, and is never expanded
  bool at_terminal = false;
};

// An unknown `/NAME` stays text.
TurnResult run_typed(Runtime& runtime, TypedPrompt typed, const Limits& limits, const Cancel& cancel);

// Whether `name` may be `mcp__SERVER__PROMPT`, as far as that is known without asking the server.
bool names_server_prompt(const Runtime& runtime, std::string_view name);

}  // namespace adze

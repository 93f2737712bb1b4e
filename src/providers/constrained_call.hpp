// A small model often knows what to do and only describes it. Asking for a tool by `tool_choice` does not help, since
// llama.cpp lets any text come before the call. So the whole reply is held to the JSON schema of one call.
#pragma once

#include "providers/protocol.hpp"

namespace adze {

inline bool is_constrained(const Endpoint& endpoint, const Request& request) {
  return request.must_call && endpoint.has(Quirk::schema_output) && !request.prefix->tools.empty();
}

// As JSON text: `{"name": …, "arguments": …}`, for any of the request's tools.
std::string schema_of_one_call(const Request& request);

// Turns the text of such a reply into its call. It stays text where the server did not keep to the schema.
void take_text_as_call(Reply& reply);

}  // namespace adze

// A provider is a row of data: a protocol, an address, a way to sign in, and its quirks. The built-in rows are in
// providers.json, and the user's `providers` setting changes them or adds to them.
#pragma once

#include <set>

#include "base/json.hpp"
#include "os/http.hpp"

namespace adze {

enum class Wire : std::uint8_t { chat, responses, messages, ollama };

// Where a server differs from the plain form of its protocol. A row names some, and a refusal can teach more.
enum class Quirk : std::uint8_t {
  alternating_roles,    // the user may not speak twice in a row, nor after a tool
  aws_signature,        // without a key, requests are signed with AWS credentials
  cache_mark_on_block,  // `cache_control` is not taken at the top of a request
  completion_tokens,    // `max_completion_tokens` instead of `max_tokens`
  google_listing,       // the limits are in the listing of Gemini's own API
  google_prefix,        // a model without a publisher is `google/NAME`
  key_optional,
  lists_no_limits,  // its listing tells nothing but names
  lmstudio_listing,
  model_in_path,  // Vertex's route for Claude
  nested_effort,  // `reasoning: {effort}` instead of `reasoning_effort`
  no_listing,
  no_stream,
  no_system_role,
  reasoning_each_turn,  // each past reply needs `reasoning_content`, if only an empty one
  schema_output,        // it can hold a reply to a JSON schema, whatever the model
  session_header,       // `X-Session-Id` keeps a session with the upstream that has its cache
  short_call_ids,       // nine letters or digits
  signed_calls,         // each step's first call needs a thought signature
  thinking_budget,      // thinking has a budget instead of an effort
  thinking_switch,      // effort `none` is `thinking: {type: "disabled"}`
  tools_up_front,       // a tool cannot be added in the middle of a conversation
};
std::optional<Quirk> quirk_named(std::string_view name);

struct ProviderRow {
  // When its key alone selects it: before a running Ollama is looked for, after that, or never.
  enum class Found : std::uint8_t { first, later, only_by_name };

  std::string name;
  Wire wire = Wire::chat;
  std::string base_url;  // a built-in one may have a `{placeholder}`
  std::string default_model;
  os::HttpHeaders headers;
  std::set<Quirk> quirks;
  std::set<std::string, std::less<>> left_out;  // optional fields that the server refuses
  Found found = Found::only_by_name;

  // The ways to sign in, in the order in which they are tried. A token goes as a bearer, and a key in `key_header`.
  std::string key_command;
  std::string key_variable;
  std::string token_variable;
  std::string token_command;
  std::string key_header;  // empty for the protocol's own
  Millis key_lifetime{300'000};

  // The variables with which the vendor's SDK is pointed at a gateway.
  std::string gateway_variable;
  std::string gateway_path;
  std::string headers_variable;

  bool has(Quirk quirk) const { return quirks.contains(quirk); }
  bool sends(std::string_view field) const { return !left_out.contains(field); }
  // Whether a key that is pasted is all that it lacks.
  bool needs_key() const;
  // Replaces one of that name, in any letter case.
  void set_header(const std::string& header, std::string value);
};

// `own` is the setting. A cloud has other routes for some models, so `model` may change a row.
Result<ProviderRow> provider_row(std::string_view name, const Json& own, std::string_view model = "");
// In the order in which keys are looked for. A row of the user's that is wrong is left out.
std::vector<ProviderRow> provider_rows(const Json& own);
// What the setting may say of a provider.
std::vector<std::string> provider_key_names();

}  // namespace adze

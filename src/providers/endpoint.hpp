// One model at one provider, with all that a request to it needs.
#pragma once

#include "providers/credentials.hpp"
#include "providers/facts.hpp"
#include "providers/rows.hpp"

namespace adze {

struct Endpoint {
  ProviderRow provider;
  std::string base_url;  // without a final slash or a query
  std::string query;     // with its `?`, or empty
  std::shared_ptr<Credentials> credentials = std::make_shared<Credentials>(Credentials::Source());
  std::string model;
  std::string effort;
  ModelFacts facts;
  ModelFacts users_facts;       // they win over what a server tells
  std::int64_t window = 0;      // the user's; 0 when not set
  std::int64_t max_output = 0;  // likewise
  Millis silence{300'000};      // without any byte
  Millis stall{900'000};        // with nothing but pings

  bool has(Quirk quirk) const { return provider.has(quirk); }
  bool sends(std::string_view field) const { return provider.sends(field); }
  // With the row's headers, and not yet signed. A body makes it a POST, and must outlive it.
  os::HttpRequest request_to(const std::string& url, std::string_view body) const;
};

// One small request beside the conversation; a POST when there is a body. `failed` for any status but 2xx, and
// `denied` where the key is refused.
Result<Json> ask_server(const Endpoint& endpoint, const std::string& url, const Json& body, Millis timeout,
                        const Cancel& cancel);

// Ollama's own default is so small that it would cut most conversations.
inline constexpr std::int64_t ollama_default_window = 32'768;

}  // namespace adze

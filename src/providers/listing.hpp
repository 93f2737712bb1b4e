// What a provider's server says of its models.
#pragma once

#include "providers/endpoint.hpp"

namespace adze {

struct ListedModel {
  std::string id;
  ModelFacts facts;
};

// In the server's order, without those that it marks as retired or as unfit for a conversation.
Result<std::vector<ListedModel>> list_models(const Endpoint& endpoint, Millis timeout, const Cancel& cancel);

// Of the endpoint's own model; empty when the server does not say.
ModelFacts facts_from_server(const Endpoint& endpoint, const Cancel& cancel);

}  // namespace adze

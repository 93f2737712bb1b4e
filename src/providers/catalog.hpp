// What adze knows of providers and models.
#pragma once

#include <span>

#include "core/message.hpp"

namespace adze {

enum class Wire : std::uint8_t { chat, responses, messages, ollama };

struct ProviderRow {
  std::string_view name;
  Wire wire = Wire::chat;
  std::string_view base_url;
  std::string_view key_variable;  // empty where there is no key
  std::string_view default_model;
  bool needs_key = true;

  // Where servers of Chat Completions differ:
  bool nests_effort = false;         // `reasoning: {effort}` instead of `reasoning_effort`
  bool thinking_switch = false;      // effort `none` is `thinking: {type: "disabled"}`
  bool reasoning_each_turn = false;  // each past reply needs `reasoning_content`, if only an empty one
  bool signs_calls = false;          // each step's first call needs a thought signature
  bool tells_window = false;         // the server can be asked for the model's window
  bool constrains_output = false;    // the server can hold a reply to a JSON schema, whatever the model
};

// In the order in which keys are looked for.
std::span<const ProviderRow> provider_table();
const ProviderRow* find_provider(std::string_view name);

// Prices are in US dollars for a million tokens.
struct ModelFacts {
  std::int64_t window = 0;  // 0 where it is not known
  std::int64_t max_output = 0;
  std::optional<double> input_price;
  std::optional<double> output_price;
  std::optional<double> cached_price;       // else a tenth of the input's
  std::optional<double> cache_write_price;  // else a quarter more than the input's
  // A request with more input than this costs more for all its tokens.
  std::int64_t long_from = 0;
  double long_input_factor = 1;
  double long_output_factor = 1;
};

// What the `models` setting may say of a model.
std::vector<std::string> model_fact_names();
// From the built-in table, with the user's `models` setting over it.
Result<ModelFacts> facts_of(const std::string& model, const Json& user_models);
std::optional<double> cost_of(const Usage& usage, const ModelFacts& facts);

}  // namespace adze

#include "providers/catalog.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace adze {

std::span<const ProviderRow> provider_table() {
  static constexpr auto rows = std::to_array<ProviderRow>({
      {.name = "anthropic",
       .wire = Wire::messages,
       .base_url = "https://api.anthropic.com/v1",
       .key_variable = "ANTHROPIC_API_KEY",
       .default_model = "claude-sonnet-5-6",
       .tells_window = true},
      {.name = "openai",
       .wire = Wire::responses,
       .base_url = "https://api.openai.com/v1",
       .key_variable = "OPENAI_API_KEY",
       .default_model = "gpt-6.2-sol"},
      {.name = "openrouter",
       .base_url = "https://openrouter.ai/api/v1",
       .key_variable = "OPENROUTER_API_KEY",
       .default_model = "anthropic/claude-sonnet-5.6",
       .nests_effort = true,
       .tells_window = true},
      {.name = "gemini",
       .base_url = "https://generativelanguage.googleapis.com/v1beta/openai",
       .key_variable = "GEMINI_API_KEY",
       .default_model = "gemini-3.8-flash",
       .signs_calls = true},
      {.name = "deepseek",
       .base_url = "https://api.deepseek.com/v1",
       .key_variable = "DEEPSEEK_API_KEY",
       .default_model = "deepseek-flash",
       .thinking_switch = true,
       .reasoning_each_turn = true},
      {.name = "ollama",
       .wire = Wire::ollama,
       .base_url = "http://127.0.0.1:11434",
       .default_model = "qwen3:8b",
       .needs_key = false,
       .tells_window = true,
       .constrains_output = true},
      {.name = "local", .needs_key = false, .constrains_output = true},
      {.name = "compatible",
       .key_variable = "ADZE_API_KEY",
       .default_model = "default",
       .needs_key = false,
       .tells_window = true},
  });
  return rows;
}

const ProviderRow* find_provider(std::string_view name) {
  const auto rows = provider_table();
  const auto found = std::ranges::find(rows, ascii_lower(name), &ProviderRow::name);
  return found == rows.end() ? nullptr : &*found;
}

std::vector<std::string> model_fact_names() {
  return {"context_window", "max_output_tokens", "input_price", "output_price", "cached_price", "cache_write_price"};
}

Result<ModelFacts> facts_of(const std::string& model, const Json& user_models) {
  Json row = at(TRY(parse_json(embedded("providers/models.json"))), model);
  const Json& own = at(user_models, model);
  if (!own.is_null() && !own.is_object())
    return fail(Code::invalid_arguments, "The setting models.\"{}\" must be a table.", model);
  for (const auto& [key, value] : members_of(own)) {
    if (!value.is_number() || value < 0)
      return fail(Code::invalid_arguments, "The setting models.\"{}\".{} must be a number from 0 up.", model, key);
    row[key] = value;
  }
  return ModelFacts{.window = integer_at(row, "context_window"),
                    .max_output = integer_at(row, "max_output_tokens"),
                    .input_price = number_at(row, "input_price"),
                    .output_price = number_at(row, "output_price"),
                    .cached_price = number_at(row, "cached_price"),
                    .cache_write_price = number_at(row, "cache_write_price"),
                    .long_from = integer_at(row, "long_from"),
                    .long_input_factor = number_at(row, "long_input_factor").value_or(1),
                    .long_output_factor = number_at(row, "long_output_factor").value_or(1)};
}

std::optional<double> cost_of(const Usage& usage, const ModelFacts& facts) {
  if (!facts.input_price || !facts.output_price) return std::nullopt;
  const auto price = [](std::int64_t tokens, double per_million) {
    return static_cast<double>(tokens) * per_million / 1e6;
  };
  const bool long_input = facts.long_from > 0 && usage.input_tokens > facts.long_from;
  const std::int64_t fresh =
      std::max<std::int64_t>(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0);
  const double input = price(fresh, *facts.input_price) +
                       price(usage.cached_tokens, facts.cached_price.value_or(*facts.input_price / 10)) +
                       price(usage.cache_write_tokens, facts.cache_write_price.value_or(*facts.input_price * 1.25));
  return input * (long_input ? facts.long_input_factor : 1) +
         price(usage.output_tokens, *facts.output_price) * (long_input ? facts.long_output_factor : 1);
}

}  // namespace adze

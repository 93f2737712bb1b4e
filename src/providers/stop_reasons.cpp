#include "providers/stop_reasons.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace adze {

ModelResult<Stop> stop_named(std::string_view reason) {
  using Row = std::pair<std::string_view, Stop>;
  static constexpr auto rows = std::to_array<Row>({
      {"stop", Stop::clean},                             // Chat Completions, Ollama
      {"end_turn", Stop::clean},                         // Anthropic
      {"stop_sequence", Stop::clean},                    // Anthropic, Hugging Face
      {"eos", Stop::clean},                              // Together
      {"eos_token", Stop::clean},                        // Hugging Face
      {"complete", Stop::clean},                         // Cohere
      {"tool_calls", Stop::for_calls},                   // Chat Completions
      {"function_call", Stop::for_calls},                // the same, in its older form
      {"tool_call", Stop::for_calls},                    // Cohere
      {"tool_use", Stop::for_calls},                     // Anthropic
      {"length", Stop::cut_off},                         // Chat Completions, Ollama
      {"model_length", Stop::cut_off},                   // Mistral
      {"max_tokens", Stop::cut_off},                     // Anthropic, Gemini
      {"model_context_window_exceeded", Stop::cut_off},  // Anthropic
      {"pause_turn", Stop::cut_off},                     // Anthropic; the model wants to go on
      {"max_output_tokens", Stop::cut_off},              // Responses
  });
  const std::string lower = ascii_lower(reason);
  if (const auto* row = std::ranges::find(rows, lower, &Row::first); row != rows.end()) return row->second;
  using Kind = ModelError::Kind;
  if (lower == "content_filter")
    return std::unexpected(ModelError{Kind::declined, "The content filter stopped the reply."});
  if (lower == "refusal") return std::unexpected(ModelError{Kind::declined, "The model declined to go on."});
  return std::unexpected(ModelError{Kind::retryable, fmt::format("The reply ended with `{}`.", excerpt(reason, 300))});
}

}  // namespace adze

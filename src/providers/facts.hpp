// What is known of a model: its limits, its prices and its levels of effort. See scripts/catalogue.py for models.txt.
#pragma once

#include "core/message.hpp"

namespace adze {

// It wraps a JSON object, so that the catalogue, a server's listing and the user's setting can be laid over each other.
class ModelFacts {
 public:
  ModelFacts() = default;
  explicit ModelFacts(Json known) : known_(std::move(known)) {}

  // From the catalogue. A gateway's or a cloud's name for a model finds the maker's row too.
  static ModelFacts of(std::string_view provider, std::string_view model);
  // From the setting `models`.
  static Result<ModelFacts> of_user(const std::string& model, const Json& setting);

  // With what `better` knows in the place of this one's.
  ModelFacts under(const ModelFacts& better) const;

  // In tokens; 0 where it is not known.
  std::int64_t window() const { return integer_at(known_, "context_window"); }
  std::int64_t max_output() const { return integer_at(known_, "max_output_tokens"); }
  // Empty where any may do.
  std::vector<std::string> efforts() const { return texts_of(at(known_, "efforts")); }
  std::optional<double> cost_of(const Usage& usage) const;
  // Prices are in US dollars for a million tokens.
  const Json& json() const { return known_; }

 private:
  Json known_ = Json::object();
};

// What the setting `models` may say of a model.
std::vector<std::string> model_fact_names();
std::vector<std::string> catalogue_models(std::string_view provider);
std::string_view catalogue_date();

// Of `offered`, the level that is nearest to `wanted`; the higher of two that are as near.
std::string nearest_effort(const std::string& wanted, std::span<const std::string> offered);
inline constexpr auto effort_levels =
    std::to_array<std::string_view>({"none", "minimal", "low", "medium", "high", "xhigh", "max"});

}  // namespace adze

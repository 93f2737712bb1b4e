#include "providers/facts.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

// A line for each model: PROVIDER NAME JSON. It is searched as text, so that no start pays for parsing it.
std::string_view catalogue_text() { return embedded("providers/models.txt"); }

Json catalogue_row(std::string_view provider, std::string_view model) {
  const std::string start = fmt::format("\n{} {} ", provider, model);
  const std::string_view text = catalogue_text();
  const auto* found =
      std::search(text.begin(), text.end(), std::boyer_moore_horspool_searcher(start.begin(), start.end()));
  if (found == text.end()) return {};
  return parse_json({found + start.size(), std::find(found + 1, text.end(), '\n')}).value_or(Json());
}

// As its maker writes it: `eu.anthropic.claude-x-v1:0`, `anthropic/claude-x.5` and `claude-x@20260101` are all Claude.
std::pair<std::string_view, std::string> makers_name(std::string_view model) {
  constexpr auto makers = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"claude-", "anthropic"}, {"gpt-", "openai"}, {"gemini-", "gemini"}, {"grok-", "xai"}});
  for (const auto& [start, maker] : makers) {
    if (!model.contains(start)) continue;
    std::string name(model.substr(model.find(start)));
    name.resize(std::min({name.find('@'), name.find("-v1"), name.size()}));
    if (const std::size_t date = name.find("-20"); date != std::string::npos) name.resize(date);
    if (maker == "anthropic") std::ranges::replace(name, '.', '-');
    return {maker, name};
  }
  return {};
}

}  // namespace

ModelFacts ModelFacts::of(std::string_view provider, std::string_view model) {
  Json row = catalogue_row(provider, model);
  if (const auto [maker, name] = makers_name(model); row.is_null() && !maker.empty()) row = catalogue_row(maker, name);
  // Where a name means one model at any address.
  if (row.is_null() && model.starts_with("deepseek-") && provider != "ollama" && provider != "lmstudio")
    row = catalogue_row("deepseek", model);
  return row.is_null() ? ModelFacts() : ModelFacts(std::move(row));
}

Result<ModelFacts> ModelFacts::of_user(const std::string& model, const Json& setting) {
  const Json& own = at(setting, model);
  if (own.is_null()) return ModelFacts();
  if (!own.is_object()) return fail(Code::invalid_arguments, "The setting models.\"{}\" must be a table.", model);
  for (const auto& [key, value] : members_of(own)) {
    if (!value.is_number() || value < 0)
      return fail(Code::invalid_arguments, "The setting models.\"{}\".{} must be a number from 0 up.", model, key);
  }
  return ModelFacts(own);
}

ModelFacts ModelFacts::under(const ModelFacts& better) const {
  Json known = known_;
  // The prices that go with another input price do not go with this one.
  if (better.known_.contains("input_price") && at(better.known_, "input_price") != at(known, "input_price")) {
    for (const char* key : {"cached_price", "cache_write_price", "tiers"}) known.erase(key);
  }
  known.update(better.known_);
  return ModelFacts(std::move(known));
}

std::optional<double> ModelFacts::cost_of(const Usage& usage) const {
  // A long request costs more for all its tokens.
  const Json* prices = &known_;
  for (const Json& tier : list_at(known_, "tiers")) {
    if (usage.input_tokens > integer_at(tier, "above")) prices = &tier;
  }
  const auto input = number_at(*prices, "input_price");
  const auto output = number_at(prices->contains("output_price") ? *prices : known_, "output_price");
  if (!input || !output) return std::nullopt;
  const auto cost = [](std::int64_t tokens, double price) { return static_cast<double>(tokens) * price / 1e6; };
  const std::int64_t fresh =
      std::max<std::int64_t>(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0);
  return cost(fresh, *input) + cost(usage.output_tokens, *output) +
         cost(usage.cached_tokens, number_at(*prices, "cached_price").value_or(*input / 10)) +
         cost(usage.cache_write_tokens, number_at(*prices, "cache_write_price").value_or(*input * 1.25));
}

std::vector<std::string> model_fact_names() {
  return {"context_window", "max_output_tokens", "input_price", "output_price", "cached_price", "cache_write_price"};
}

std::vector<std::string> catalogue_models(std::string_view provider) {
  std::vector<std::string> models;
  for (const std::string_view line : split_lines(catalogue_text())) {
    if (const auto words = split(line, ' '); words.front() == provider) models.emplace_back(words[1]);
  }
  return models;
}

std::string_view catalogue_date() { return catalogue_text().substr(2, 10); }

std::string nearest_effort(const std::string& wanted, std::span<const std::string> offered) {
  const auto rank = [](std::string_view level) {
    return std::ranges::find(effort_levels, level) - effort_levels.begin();
  };
  const auto distance = [&](const std::string& level) { return std::abs(4 * (rank(level) - rank(wanted)) - 1); };
  return wanted.empty() || offered.empty() ? wanted : *std::ranges::min_element(offered, {}, distance);
}

}  // namespace adze

#include "providers/rows.hpp"

#include <re2/re2.h>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

constexpr auto wire_names = std::to_array<std::string_view>({"chat", "responses", "messages", "ollama"});
constexpr auto quirk_names = std::to_array<std::string_view>(
    {"alternating_roles", "aws_signature",  "cache_mark_on_block", "completion_tokens", "google_listing",
     "google_prefix",     "key_optional",   "lists_no_limits",     "lmstudio_listing",  "model_in_path",
     "nested_effort",     "no_listing",     "no_stream",           "no_system_role",    "reasoning_each_turn",
     "schema_output",     "session_header", "short_call_ids",      "signed_calls",      "thinking_budget",
     "thinking_switch",   "tools_up_front"});
static_assert(quirk_names.size() == std::to_underlying(Quirk::tools_up_front) + 1);

constexpr auto text_keys = std::to_array<std::pair<std::string_view, std::string ProviderRow::*>>({
    {"base_url", &ProviderRow::base_url},
    {"model", &ProviderRow::default_model},
    {"key_command", &ProviderRow::key_command},
    {"key_env", &ProviderRow::key_variable},
    {"key_header", &ProviderRow::key_header},
    {"token_env", &ProviderRow::token_variable},
    {"token_command", &ProviderRow::token_command},
    {"gateway_env", &ProviderRow::gateway_variable},
    {"gateway_path", &ProviderRow::gateway_path},
    {"headers_env", &ProviderRow::headers_variable},
});

const Json::array_t& built_in_rows() {
  static const Json rows = parse_json(embedded("providers/providers.json")).value();
  return list_of(rows);
}

// Lays what `table` says over the row.
Result<> change_row(ProviderRow& row, const Json& table) {
  const auto wrong = [&](std::string_view key, std::string_view wanted) {
    return fail(Code::invalid_arguments, "The setting providers.{}.{} must be {}.", row.name, key, wanted);
  };
  const auto all_texts = [](const Json& values) { return std::ranges::all_of(values, &Json::is_string); };
  for (const auto& [key, value] : members_of(table)) {
    if (const auto* text = std::ranges::find(text_keys, key, [](const auto& each) { return each.first; });
        text != text_keys.end()) {
      if (!value.is_string()) return wrong(key, "a string");
      row.*text->second = trim(text_of(value));
    } else if (key == "protocol") {
      const auto* wire = std::ranges::find(wire_names, ascii_lower(text_of(value)));
      if (wire == wire_names.end()) return wrong(key, "chat, responses, messages or ollama");
      row.wire = static_cast<Wire>(wire - wire_names.begin());
    } else if (key == "headers") {
      if (!value.is_object() || !all_texts(value)) return wrong(key, "a table of names and strings");
      for (const auto& [name, text_value] : members_of(value)) row.set_header(name, text_of(text_value));
    } else if (key == "key_seconds") {
      if (!value.is_number() || value <= 0) return wrong(key, "a number above 0");
      row.key_lifetime = from_seconds(value.get<double>());
    } else if (key == "quirks" || key == "leave_out") {
      if (!value.is_array() || !all_texts(value)) return wrong(key, "a list of strings");
      for (const std::string& name : texts_of(value)) {
        if (key == "quirks" && !quirk_named(name))
          return wrong(key, fmt::format("without `{}`, which is no quirk", excerpt(name, 40)));
        key == "quirks" ? (void)row.quirks.insert(*quirk_named(name)) : (void)row.left_out.insert(name);
      }
    }
  }
  return {};
}

std::vector<std::string> provider_names(const Json& own) {
  std::vector<std::string> names;
  for (const Json& row : built_in_rows()) names.push_back(text_at(row, "name"));
  for (const auto& [name, table] : members_of(own)) {
    if (std::ranges::count(names, ascii_lower(name)) == 0) names.push_back(ascii_lower(name));
  }
  return names;
}

}  // namespace

std::optional<Quirk> quirk_named(std::string_view name) {
  const auto* found = std::ranges::find(quirk_names, name);
  return found == quirk_names.end() ? std::nullopt : std::optional(static_cast<Quirk>(found - quirk_names.begin()));
}

bool ProviderRow::needs_key() const {
  return !key_variable.empty() && key_command.empty() && token_command.empty() && !has(Quirk::key_optional) &&
         !has(Quirk::aws_signature);
}

void ProviderRow::set_header(const std::string& header, std::string value) {
  std::erase_if(headers, [&](const auto& each) { return ascii_lower(each.first) == ascii_lower(header); });
  headers.emplace_back(header, std::move(value));
}

Result<ProviderRow> provider_row(std::string_view name, const Json& own, std::string_view model) {
  ProviderRow row{.name = ascii_lower(name)};
  const auto built_in =
      std::ranges::find(built_in_rows(), row.name, [](const Json& each) { return text_at(each, "name"); });
  const bool is_built_in = built_in != built_in_rows().end();
  if (is_built_in) {
    TRY(change_row(row, *built_in));
    if (built_in->contains("found"))
      row.found = text_at(*built_in, "found") == "first" ? ProviderRow::Found::first : ProviderRow::Found::later;
    for (const Json& route : list_at(*built_in, model.empty() ? "" : "for_models")) {
      if (!RE2::PartialMatch(ascii_lower(model), text_at(route, "like"))) continue;
      TRY(change_row(row, route));
      break;
    }
  }
  const auto changes =
      std::ranges::find(members_of(own), row.name, [](const auto& each) { return ascii_lower(each.first); });
  if (changes != members_of(own).end()) {
    if (!changes->second.is_object())
      return fail(Code::invalid_arguments, "The setting providers.{} must be a table.", row.name);
    TRY(change_row(row, changes->second));
  } else if (!is_built_in) {
    return fail(Code::invalid_arguments, "There is no provider `{}`. There are: {}.", excerpt(name, 60),
                join(provider_names(own), ", "));
  }
  return row;
}

std::vector<ProviderRow> provider_rows(const Json& own) {
  std::vector<ProviderRow> rows;
  for (const std::string& name : provider_names(own)) {
    if (auto row = provider_row(name, own)) rows.push_back(std::move(*row));
  }
  return rows;
}

std::vector<std::string> provider_key_names() {
  return {"protocol",    "base_url",   "model",       "headers", "key_env",
          "key_command", "key_header", "key_seconds", "quirks",  "leave_out"};
}

}  // namespace adze

// `adze settings`
#include "app/setting_table.hpp"
#include "base/text.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

Result<int> list_settings(const Invocation& invocation, Console& console) {
  if (invocation.words.size() > 1 || (invocation.words.size() == 1 && invocation.word(0) != "list")) {
    return usage_error(settings_command());
  }
  constexpr std::array kinds = {"flag",           "whole number",  "number",
                                "text",           "list of texts", "table",
                                "list of tables", "number from 0", "whole number from 0"};
  constexpr std::array sources = {"any project", "trusted project", "user"};
  const Settings settings = TRY(settings_of(invocation, console));
  Json rows;
  for (const SettingRow& row : setting_table()) {
    rows.push_back({{"id", row.key},
                    {"value", settings.get(row.key)},
                    {"default", parse_json(row.fallback).value_or(Json())},
                    {"kind", kinds.at(std::to_underlying(row.kind))},
                    {"choices", row.choices.empty() ? Json::array() : Json(split(row.choices, '|'))},
                    {"from", sources.at(std::to_underlying(row.from))},
                    {"about", row.about}});
  }
  return print_listing(invocation, console, rows, {"id", "value"}, "");
}

}  // namespace

Subcommand settings_command() {
  return {"settings", "[--json]", "List the settings, as they hold here", list_settings};
}

}  // namespace adze

// `adze tools`
#include "app/setting_table.hpp"
#include "hosts/commands/table.hpp"
#include "hosts/commands/unattended_host.hpp"

namespace adze {
namespace {

Invocation with_all_switched_on(Invocation invocation) {
  for (const SettingRow& row : setting_table()) {
    const bool switches_tools = row.key.starts_with("tools.") || row.key.ends_with(".enabled");
    if (row.kind == SettingRow::Kind::flag && switches_tools) invocation.options.overrides.emplace_back(row.key, true);
  }
  return invocation;
}

Result<int> list_tools(const Invocation& invocation, Console& console) {
  if (!invocation.words.empty() && invocation.words != std::vector<std::string>{"list"})
    return usage_error(tools_command());
  UnattendedHost usual(invocation, console);
  AsIfAttended attended(invocation, console);
  const auto runtime = TRY(invocation.has("all") ? assemble_to_inspect(with_all_switched_on(invocation), attended)
                                                 : assemble_to_inspect(invocation, usual));
  Json rows;
  for (const auto& tool : runtime->tools().all()) {
    rows.push_back({{"id", tool->name},
                    {"name", tool->name},
                    {"summary", tool->summary},
                    {"description", tool->description},
                    {"tier", name_of(tool->tier)},
                    {"deferred", tool->deferred},
                    {"parameters", TRY(parse_json(tool->spec().parameters))}});
  }
  return print_listing(invocation, console, rows, {"name", "tier", "summary"}, "No tool is registered.");
}

}  // namespace

Subcommand tools_command() {
  return {"tools",
          "[--all] [--json]",
          "List the registered tools",
          list_tools,
          {{"all", "", "Also those that a setting turns on, or that need a terminal"}}};
}

}  // namespace adze

// `adze extensions`
#include "base/text.hpp"
#include "hosts/commands/table.hpp"

namespace adze {
namespace {

struct ExtensionRow {
  std::string_view name;
  std::string_view about;
  bool switchable = false;
};

constexpr auto extension_rows = std::to_array<ExtensionRow>({
    {"events", "the stream of events"},
    {"plan-gate", "plan mode's limits"},
    {"auto-approval", "auto mode's review"},
    {"approval", "asking before a call"},
    {"session", "the log"},
    {"usage", "the meter of tokens and cost"},
    {"compaction", "summarises the history when the window fills", true},
    {"truncation", "caps a result at 16,000 characters", true},
    {"retry", "repeats safe calls that fail in passing", true},
    {"repetition", "ends a turn in which the model only repeats itself", true},
});

Result<int> switch_extension(const Invocation& invocation, Console& console, bool on) {
  const std::string name = ascii_lower(invocation.word(1));
  const auto* row = std::ranges::find(extension_rows, name, &ExtensionRow::name);
  if (row == extension_rows.end() || !row->switchable) {
    return fail(Code::invalid_arguments, "`{}` {}. compaction, truncation, retry and repetition can be switched.",
                excerpt(name, 60), row == extension_rows.end() ? "is no extension" : "is always on");
  }
  TRY(save_setting(user_settings_path(), "extensions." + name, on));
  TRY(console.print(fmt::format("{} is {} from the next run.", name, on ? "on" : "off")));
  const auto settings = Settings::load(TRY(workspace_of(invocation)), {});
  if (settings && settings->flag("extensions." + name) != on)
    console.tell("In this project, .adze/config.toml says otherwise, and wins.");
  return exit_code::done;
}

Result<int> run_extensions(const Invocation& invocation, Console& console) {
  const std::string action = invocation.word(0);
  if (invocation.words.size() == 2 && (action == "enable" || action == "disable")) {
    return switch_extension(invocation, console, action == "enable");
  }
  if (invocation.words.size() > 1 || (!action.empty() && action != "list")) return usage_error(extensions_command());
  const Settings settings = TRY(settings_of(invocation, console));
  Json rows;
  for (const ExtensionRow& row : extension_rows) {
    const bool on = !row.switchable || settings.flag(fmt::format("extensions.{}", row.name));
    rows.push_back({{"id", row.name},
                    {"enabled", on},
                    {"state", !row.switchable ? "always"
                              : on            ? "on"
                                              : "off"},
                    {"about", row.about}});
  }
  return print_listing(invocation, console, rows, {"id", "state", "about"}, "");
}

}  // namespace

Subcommand extensions_command() {
  return {"extensions", "[list] | enable NAME | disable NAME", "Switch compaction, truncation, retry or repetition",
          run_extensions};
}

}  // namespace adze

#include "hosts/commands/command.hpp"

#include "base/text.hpp"
#include "base/toml.hpp"

namespace adze {

int exit_code_for(const Error& error) {
  if (error.code == Code::cancelled) return exit_code::interrupted;
  return error.code == Code::invalid_arguments ? exit_code::usage : exit_code::failed;
}

std::string Invocation::value(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found == flags.end() || found->second.empty() ? "" : found->second.back();
}

std::unexpected<Error> usage_error(const Subcommand& command) {
  return fail(Code::invalid_arguments, "Usage: adze {} {}", command.name, command.usage);
}

Result<Path> workspace_of(const Invocation& invocation) {
  const auto workspace = Workspace::open(invocation.options.workspace);
  if (!workspace) return fail(Code::invalid_arguments, "{}", workspace.error().message);
  return workspace->root();
}

Result<Settings> settings_of(const Invocation& invocation, Console& console) {
  const Path workspace = TRY(workspace_of(invocation));
  Settings settings = TRY(Settings::load(workspace, invocation.options.overrides));
  for (const std::string& warning : settings.warnings()) console.tell(warning);
  return settings;
}

Result<Json> users_own_settings() {
  const Path path = user_settings_path();
  if (!os::exists(path)) return Json();
  auto own = parse_toml(TRY(os::read_regular_file(path, max_settings_bytes)));
  if (!own) return fail(Code::invalid_arguments, "{}: {}", path.native(), own.error().message);
  return own;
}

Result<int> print_listing(const Invocation& invocation, Console& console, const Json& rows,
                          std::initializer_list<std::string_view> columns, std::string_view when_empty) {
  if (invocation.has("json")) {
    TRY(console.print_json(rows.is_null() ? Json::array() : rows));
    return exit_code::done;
  }
  if (rows.empty()) console.tell(when_empty);
  const auto cell = [](const Json& row, std::string_view column) {
    const Json& value = at(row, column);
    return value.is_null() ? "" : excerpt(value.is_string() ? text_of(value) : dump(value), 400);
  };
  std::map<std::string_view, std::size_t> widths;
  for (const Json& row : list_of(rows)) {
    for (const auto column : columns) widths[column] = std::max(widths[column], count_characters(cell(row, column)));
  }
  std::vector<std::string> lines;
  for (const Json& row : list_of(rows)) {
    std::string line;
    for (const auto column : columns) line += fmt::format("{:{}}  ", cell(row, column), widths[column]);
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  // In one write, so that a reader that leaves early, as `head` does, causes no error.
  if (!lines.empty()) TRY(console.print(join(lines, "\n")));
  return exit_code::done;
}

}  // namespace adze

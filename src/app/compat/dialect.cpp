#include "app/compat/dialect.hpp"

#include "app/compat/names.hpp"
#include "base/text.hpp"

namespace adze::compat {
namespace {

struct RenamedArgument {
  std::string_view tool;
  const char* ours;
  const char* theirs;
};

constexpr auto renamed_arguments = std::to_array<RenamedArgument>({
    {"read_file", "path", "file_path"},
    {"write_file", "path", "file_path"},
    {"edit_file", "path", "file_path"},
    {"edit_file", "old", "old_string"},
    {"edit_file", "new", "new_string"},
    {"edit_file", "replaceAll", "replace_all"},
    {"grep", "ignoreCase", "-i"},
    {"grep", "context", "-C"},
    {"subagent", "task", "prompt"},
    {"subagent", "agent", "subagent_type"},
    {"subagent", "background", "run_in_background"},
});

std::string absolute_name(const std::string& path, const FolderSet& folders) {
  const auto resolved = folders.resolve(path, Access::read);
  return to_utf8(resolved ? resolved->absolute() : folders.main().root() / path);
}

Json renamed(std::string_view tool, const Json& arguments, const FolderSet& folders) {
  Json input = arguments;
  for (const auto& [of, ours, theirs] : renamed_arguments) {
    if (of != tool || !input.contains(ours)) continue;
    input[theirs] = at(arguments, ours);
    input.erase(ours);
  }
  if (input.contains("file_path")) input["file_path"] = absolute_name(text_at(input, "file_path"), folders);
  return input;
}

// A guard that looks for secrets in `new_string` must see what a patch or an append adds, too.
Json edit_input(const Json& edit, const std::string& path, const FolderSet& folders) {
  std::string removed = text_at(edit, "old");
  std::string added = text_at(edit, "new") + text_at(edit, "append");
  for (const std::string_view line : split_lines(text_at(edit, "patch"))) {
    if (line.starts_with("--- ") || line.starts_with("+++ ") || line.find_first_of("+-") != 0) continue;
    (line.front() == '+' ? added : removed).append(line.substr(1)).append("\n");
  }
  return {{"file_path", absolute_name(path, folders)},
          {"old_string", removed},
          {"new_string", added},
          {"replace_all", flag_at(edit, "replaceAll")}};
}

const std::string& path_of_edit(const Json& edit, const Json& arguments) {
  return text_at(text_at(edit, "path").empty() ? arguments : edit, "path");
}

// One for each file. Where a file has several edits, their texts are joined, and `edits` has them one by one.
std::vector<Json> edit_inputs(const Json& arguments, const FolderSet& folders) {
  const Json::array_t& edits = list_at(arguments, "edits");
  if (edits.empty()) return std::vector<Json>(1, edit_input(arguments, text_at(arguments, "path"), folders));
  std::map<std::string, Json> by_file;
  for (const Json& edit : edits) {
    const Json one = edit_input(edit, path_of_edit(edit, arguments), folders);
    const auto [file, is_first] = by_file.try_emplace(text_at(one, "file_path"), one);
    for (const char* key : {"old_string", "new_string"}) {
      if (!is_first) file->second[key].get_ref<std::string&>() += '\n' + text_at(one, key);
    }
    file->second["edits"].push_back(one);
  }
  std::vector<Json> inputs;
  inputs.reserve(by_file.size());
  for (auto& [file, input] : by_file) inputs.push_back(std::move(input));
  return inputs;
}

bool edits_by_other_means(const CallView& call) {
  return call.effects.guarded && (call.tool->name == "code" || call.tool->name == "edit_notebook");
}

class ClaudeDialect final : public HookDialect {
 public:
  std::vector<std::string> names_of(const CallView& call) const override {
    // Only a `process` that starts a command is one.
    std::vector<std::string> names = call.tool->name == "process" && !call.effects.command
                                         ? std::vector<std::string>()
                                         : names_of_tool(call.tool->name);
    // A guard on edits must also see a rename and a notebook's cell.
    if (edits_by_other_means(call)) names = {call.tool->name == "code" ? "Edit" : "NotebookEdit", "Edit"};
    names.push_back(call.tool->name);
    if (call.effects.command) names.emplace_back("shell");
    return names;
  }

  std::vector<Json> inputs_for(const CallView& call, const FolderSet& folders) const override {
    const std::string& tool = call.tool->name;
    std::vector<Json> inputs = tool == "edit_file" ? edit_inputs(call.arguments, folders)
                                                   : std::vector<Json>(1, renamed(tool, call.arguments, folders));
    if (edits_by_other_means(call)) {
      inputs.clear();
      for (const std::string& name : call.effects.writes)
        inputs.push_back({{"file_path", absolute_name(name, folders)}});
      if (tool == "edit_notebook")
        inputs.front().update(
            {{"notebook_path", inputs.front()["file_path"]}, {"new_source", text_at(call.arguments, "source")}});
    }
    Json& first = inputs.front();
    if (const auto& command = call.effects.command) {
      first.erase("args");
      first.update({{"command", command->line}, {"run_in_background", command->background}});
    }
    if (tool == "subagent")
      first.update({{"subagent_type", call.effects.agent}, {"description", excerpt(text_at(first, "prompt"), 60)}});
    for (Json& input : inputs) input = {{"tool_name", names_of(call).front()}, {"tool_input", std::move(input)}};
    return inputs;
  }

  Result<> update(Json& arguments, const CallView& call, const Json& input, const Json& updated,
                  const FolderSet& folders) const override {
    const std::string& tool = call.tool->name;
    Json* target = &arguments;
    if (!list_at(arguments, "edits").empty()) {
      for (Json& edit : arguments["edits"]) {
        if (absolute_name(path_of_edit(edit, arguments), folders) == text_at(input, "file_path")) target = &edit;
      }
    }
    for (const auto& [key, value] : members_of(updated)) {
      if (value == at(input, key)) continue;
      if (tool == "edit_file" && (list_at(input, "edits").size() > 1 || !target->contains("old"))) {
        return fail(Code::denied, "A hook of the user's changes this edit. Send it alone, with `old` and `new`.");
      }
      const auto fits = [&](const RenamedArgument& each) { return each.tool == tool && each.theirs == key; };
      const auto* const known = std::ranges::find_if(renamed_arguments, fits);
      const std::string name = known != renamed_arguments.end() ? known->ours : key;
      if (name == "command") arguments.erase("args");
      if (name == "timeout" && tool == "shell")
        arguments["timeoutSeconds"] = number_at(updated, key).value_or(120'000) / 1000;
      // What only Claude Code's tool takes, such as a command's description, is dropped.
      if (call.tool->schema.empty() && std::ranges::count(call.tool->params, name, &Param::name) == 0) continue;
      const bool is_whole_path = name == "path" && text_of(value).starts_with('/');
      (*target)[name] =
          is_whole_path ? Json(Path(text_of(value)).lexically_relative(folders.main().root()).native()) : value;
    }
    return {};
  }

  Json response_for(const ToolResult& result, const Json& input) const override {
    Json response = to_json(result);
    response["success"] = result.ok();
    if (input.contains("file_path")) response["filePath"] = at(input, "file_path");
    for (const char* key : {"stdout", "stderr", "exit_code"}) {
      if (result.data.contains(key)) response[key] = at(result.data, key);
    }
    return response;
  }

  std::string_view name_of(Mode mode) const override {
    constexpr std::array names = {"default", "plan", "default", "auto", "bypassPermissions"};
    return names[std::to_underlying(mode)];
  }
};

}  // namespace

const HookDialect& claude_dialect() {
  static const ClaudeDialect dialect;
  return dialect;
}

}  // namespace adze::compat

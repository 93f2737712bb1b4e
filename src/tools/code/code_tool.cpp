// The `code` tool.
#include "base/text.hpp"
#include "tools/code/code.hpp"
#include "tools/code/inquiry.hpp"
#include "tools/code/positions.hpp"
#include "tools/code/rename.hpp"
#include "workspace/names.hpp"

namespace adze::code {
namespace {

constexpr std::size_t most_locations = 200;

// From `Location`s, `LocationLink`s or `SymbolInformation`s.
ToolResult locations_in(const FolderSet& folders, const Json& answer) {
  std::map<std::string, std::set<std::int64_t>> lines_by_uri;
  for (const Json& each : answer.is_object() ? Json::array_t{answer} : list_of(answer)) {
    const Json& place = each.contains("location") ? each["location"] : each;
    const bool is_link = place.contains("targetUri");
    lines_by_uri[text_at(place, is_link ? "targetUri" : "uri")].insert(
        integer_at(at(at(place, is_link ? "targetSelectionRange" : "range"), "start"), "line"));
  }
  ToolResult result{.data = {{"locations", Json::array()}}};
  std::vector<std::string> lines;
  std::size_t more = 0;
  std::size_t outside = 0;
  for (const auto& [uri, numbers] : lines_by_uri) {
    const auto path = file_named(folders, uri, Access::read);
    outside += !path && path.error().code == Code::outside_workspace ? numbers.size() : 0;
    if (!path) continue;
    const std::string text = lines.size() < most_locations ? source_of(*path).value_or("") : "";
    const Positions positions(text);
    for (const std::int64_t number : numbers) {
      more += lines.size() < most_locations ? 0 : 1;
      if (more > 0) continue;
      const std::string shown = to_utf8(std::string(head_of(positions.line_of({{"line", number}}).second, 300)));
      result.data["locations"].push_back({{"path", path->shown()}, {"line", number + 1}, {"text", shown}});
      lines.push_back(fmt::format("{}:{}:{}", path->shown(), number + 1, shown));
    }
  }
  if (more > 0) lines.push_back(fmt::format("[and {} more]", more));
  if (outside > 0)
    lines.push_back(
        fmt::format("[{} outside the workspace. `hover` tells of it, and the user can open a folder with --read-dir.]",
                    counted(outside, "place")));
  result.text = lines.empty() ? "Nothing was found." : join(lines, "\n");
  return result;
}

std::string hover_text(const Json& contents) {
  if (!contents.is_array()) return contents.is_string() ? text_of(contents) : text_at(contents, "value");
  std::string text;
  for (const Json& part : contents) text += (part.is_string() ? text_of(part) : text_at(part, "value")) + "\n\n";
  return text;
}

// Of `tea.brew`, the last name is meant.
std::string name_in(const Json& value, const char* key = "symbol") {
  const std::string_view symbol = trim(text_at(value, key));
  return std::string(symbol.substr(symbol.find_last_of(".:>") + 1));
}

// One of the commonest kind that has a server.
Result<ResolvedPath> typical_file(Servers& servers, const Cancel& cancel) {
  const Workspace& workspace = servers.folders().main();
  std::map<std::string, std::pair<std::size_t, std::string>> kinds;
  const auto visit = [&](const Feed::Update& entry) {
    if (!entry.now->is_file() || !entry.now->is_searched() || workspace.is_hidden(entry.path)) return;
    ++kinds.try_emplace(Path(entry.path).extension(), 0, entry.path).first->second.first;
  };
  TRY(workspace.feed().read_all(visit, cancel));
  std::multimap<std::size_t, std::string, std::greater<>> by_count;
  for (const auto& [ending, kind] : kinds) by_count.insert(kind);
  for (const auto& [count, path] : by_count) {
    if (servers.server_for(workspace.at(path), cancel)) return workspace.at(path);
  }
  return fail(Code::unavailable, "There is no language server for this workspace.");
}

Result<ToolResult> ask_server(Servers& servers, std::optional<ResolvedPath> file, const Json& arguments,
                              const Cancel& cancel) {
  const std::string& action = text_at(arguments, "action");
  const bool by_name = action == "symbols" || !file;
  if (!file) file = TRY(typical_file(servers, cancel));
  const Inquiry inquiry = TRY(Inquiry::about(servers, *file, cancel));
  if (action == "diagnostics") {
    const FileErrors errors = TRY(inquiry.errors());
    ToolResult result{.text = errors.problems.empty() ? "No errors." : counted(errors.problems.size(), "error") + ':'};
    add_problems(result, {{file->name(), errors}}, most_locations);
    return result;
  }
  if (by_name) {
    TRY(inquiry.await_index());
    Json::array_t found = list_of(TRY(inquiry.ask("workspace/symbol", {{"query", text_at(arguments, "symbol")}})));
    // A server also gives names that are only like it.
    std::erase_if(
        found, [&](const Json& each) { return action == "definition" && name_in(each, "name") != name_in(arguments); });
    return locations_in(servers.folders(), found);
  }
  std::vector<Json> places = TRY(inquiry.places_in(arguments));
  Json params = Json::object();
  if (action == "references") params["context"] = {{"includeDeclaration", true}};
  // An answer about one place is worth having before the index is whole.
  TRY(action == "references" ? inquiry.await_index() : inquiry.await_start());
  const Json answer = TRY(inquiry.ask_at("textDocument/" + action, std::move(places), params));
  if (action != "hover") return locations_in(servers.folders(), answer);
  const std::string text(trim(hover_text(at(answer, "contents"))));
  return ToolResult{.text = text.empty() ? "The server knows nothing of it." : text};
}

// A server sees no use in a file outside its project, in code that is switched off, or in a string.
Prepared telling_what_is_left(Prepared rename, std::shared_ptr<const Tool> grep, std::string name) {
  if (rename.doomed) return rename;
  rename.run = [run = std::move(rename.run), grep = std::move(grep),
                name = std::move(name)](CallContext& call) -> Result<ToolResult> {
    ToolResult result = TRY(run(call));
    const Json search = {{"pattern", fmt::format(R"((^|[^\pL\pN_])\Q{}\E($|[^\pL\pN_]))", name)}, {"countOnly", true}};
    const auto prepared = grep->prepare(search, call);
    const auto left = prepared ? prepared->run(call) : std::unexpected(prepared.error());
    std::vector<std::string> paths;
    for (const Json& file : left ? list_at(left->data, "counts") : Json::array_t())
      paths.push_back(text_at(file, "path"));
    if (!paths.empty())
      result.text +=
          fmt::format("\n[The word `{}` still stands in {}. Look whether the server has missed a use there.]", name,
                      excerpt(join(paths, ", "), 500));
    return result;
  };
  return rename;
}

Result<ToolResult> ask_ctags(const Tool& grep, const Json& arguments, std::string_view why, CallContext& call) {
  const std::string name = name_in(arguments);
  const bool exact = text_at(arguments, "action") == "definition";
  const Json search = {{"pattern", exact ? fmt::format("^\\Q{}\\E$", name) : name},
                       {"literal", !exact},
                       {"ignoreCase", !exact},
                       {"definitions", true}};
  ToolResult result = TRY(TRY(grep.prepare(search, call)).run(call));
  result.data = {{"locations", at(result.data, "matches")}};
  if (result.data["locations"].empty()) result.text = "Nothing was found.";
  result.text += fmt::format("\n[{}, so Universal Ctags looked by name alone.]", why);
  return result;
}

Result<Prepared> prepare_code(const std::shared_ptr<Servers>& servers, const std::shared_ptr<const Tool>& grep,
                              const Json& arguments, const CallContext& context) {
  const std::string& action = text_at(arguments, "action");
  const bool by_name = action == "symbols" || action == "definition";
  for (const auto& [key, needed] :
       {std::pair("path", !by_name), {"symbol", action != "diagnostics"}, {"newName", action == "rename"}}) {
    if (needed && trim(text_at(arguments, key)).empty())
      return fail(Code::invalid_arguments, "`{}` is required for {}.", key, action);
  }
  std::optional<ResolvedPath> file;
  if (!text_at(arguments, "path").empty())
    file = TRY(servers->folders().resolve(text_at(arguments, "path"), Access::read));
  if (action == "rename")
    return telling_what_is_left(prepare_rename(*servers, *file, arguments, context), grep, name_in(arguments));

  Prepared prepared{.effects = {.tier = Tier::read, .danger = Danger::observing, .plan_safe = true},
                    .subject = excerpt(
                        fmt::format("{} {} {}", action, text_at(arguments, "symbol"), file ? file->shown() : ""), 200)};
  if (file) note_use(prepared.effects, *file, Access::read);
  if (file && by_name && os::is_folder(file->absolute())) file.reset();
  prepared.run = [servers, grep, file, arguments, by_name](CallContext& call) {
    auto answer = ask_server(*servers, file, arguments, call.cancel());
    if (!answer && answer.error().code == Code::unavailable && by_name)
      return ask_ctags(*grep, arguments, "There is no language server", call);
    // One server knows one language in one project, and the workspace may have more.
    if (!answer || file || !list_at(answer->data, "locations").empty()) return answer;
    auto others = ask_ctags(*grep, arguments, "The language server found nothing", call);
    return others && !list_at(others->data, "locations").empty() ? others : answer;
  };
  return prepared;
}

}  // namespace

Tool code_tool(std::shared_ptr<Servers> servers, Tool grep) {
  return {
      .name = "code",
      .summary = "references, types, rename",
      .description =
          "Ask a language server. A place is a path, a line, and the symbol as written on that line. symbols searches "
          "all declarations by name, diagnostics lists a file's errors, and rename changes each use in all files.",
      .params = {{.name = "action",
                  .required = true,
                  .choices = {"definition", "references", "hover", "symbols", "diagnostics", "rename"}},
                 {.name = "path"},
                 {.name = "line", .type = Type::integer, .min = 0},
                 {.name = "symbol"},
                 {.name = "newName"}},
      .tier = Tier::write,
      .lane = Lane::changes,
      .prepare = [servers = std::move(servers), grep = std::make_shared<const Tool>(std::move(grep))](
                     const Json& arguments, CallContext& context) {
        return prepare_code(servers, grep, arguments, context);
      }};
}

}  // namespace adze::code

#include "tools/code/table.hpp"

#include <map>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace adze::code {
namespace {

Result<ServerSpec> spec_from(const std::string& name, const Json& row) {
  const auto texts = [&](const char* key, bool required) -> Result<std::vector<std::string>> {
    const Json& value = at(row, key);
    const bool is_list = value.is_array() && std::ranges::all_of(value, &Json::is_string);
    if (required ? is_list && !value.empty() : is_list || value.is_null()) return texts_of(value);
    return fail(Code::invalid_arguments, "The setting code.servers.{}.{} must be a list of texts.", name, key);
  };
  ServerSpec spec{.name = name,
                  .options = at(row, "options"),
                  .source = text_at(row, "source"),
                  .runs_project_code = flag_at(row, "runs_project_code")};
  spec.command = TRY(texts("command", true));
  spec.root_markers = TRY(texts("root_markers", false));
  for (const std::string& ending : TRY(texts("extensions", true)))
    spec.extensions.push_back((ending.starts_with('.') ? "" : ".") + ascii_lower(ending));
  return spec;
}

}  // namespace

bool ServerSpec::serves(const Path& file) const {
  const std::string lower = ascii_lower(file.native());
  return std::ranges::any_of(extensions, [&](const std::string& ending) { return lower.ends_with(ending); });
}

Result<std::vector<ServerSpec>> server_table(const Json& configured) {
  const Json built_in = TRY(parse_json(embedded("tools/code/servers.json")));
  const std::vector<std::string> keys = {"command", "extensions", "root_markers", "options", "disabled"};
  std::vector<ServerSpec> specs;
  for (const auto& [name, given] : members_of(configured)) {
    if (!given.is_object()) return fail(Code::invalid_arguments, "The setting code.servers.{} must be a table.", name);
    const auto known =
        std::ranges::find_if(built_in, [&wanted = name](const Json& row) { return text_at(row, "name") == wanted; });
    Json row = known == built_in.end() ? Json::object() : *known;
    for (const auto& [key, value] : members_of(given)) {
      if (std::ranges::count(keys, key) == 0)
        return fail(Code::invalid_arguments, "code.servers.{} has no key `{}`.{}", name, key,
                    hint_at_nearest(key, keys));
      row[key] = value;
    }
    if (flag_at(row, "disabled")) continue;
    specs.push_back(TRY(spec_from(name, row)));
    specs.back().from_settings = true;
  }
  for (const Json& row : built_in) {
    if (!configured.contains(text_at(row, "name"))) specs.push_back(TRY(spec_from(text_at(row, "name"), row)));
  }
  return specs;
}

std::string language_of(const Path& file) {
  static const std::map<std::string, std::string> names = {{".h", "cpp"},
                                                           {".cc", "cpp"},
                                                           {".cxx", "cpp"},
                                                           {".hh", "cpp"},
                                                           {".hpp", "cpp"},
                                                           {".hxx", "cpp"},
                                                           {".py", "python"},
                                                           {".pyi", "python"},
                                                           {".rs", "rust"},
                                                           {".ts", "typescript"},
                                                           {".mts", "typescript"},
                                                           {".cts", "typescript"},
                                                           {".tsx", "typescriptreact"},
                                                           {".js", "javascript"},
                                                           {".mjs", "javascript"},
                                                           {".cjs", "javascript"},
                                                           {".jsx", "javascriptreact"},
                                                           {".rb", "ruby"},
                                                           {".cs", "csharp"},
                                                           {".kt", "kotlin"},
                                                           {".sh", "shellscript"}};
  const std::string ending = ascii_lower(file.extension().native());
  return names.contains(ending) ? names.at(ending) : ending.substr(std::min<std::size_t>(1, ending.size()));
}

}  // namespace adze::code

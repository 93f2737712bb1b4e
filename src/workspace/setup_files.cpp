#include "workspace/setup_files.hpp"

#include "base/text.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

void add_imports(std::string_view line, std::vector<std::string>& names) {
  constexpr std::size_t most_imports = 200;
  for (std::size_t at = 0;
       (at = line.find_first_of("`@", at)) != std::string_view::npos && names.size() < most_imports;) {
    if (line[at] == '`') {
      const std::string_view ticks = line.substr(at, line.find_first_not_of('`', at) - at);
      const std::size_t close = line.find(ticks, at + ticks.size());
      at = (close == std::string_view::npos ? at : close) + ticks.size();
      continue;
    }
    const bool starts_word = at == 0 || std::string_view(" \t([*").contains(line[at - 1]);
    std::size_t end = ++at;
    while (starts_word && end < line.size() && (!std::string_view(" \t`").contains(line[end]) || line[end - 1] == '\\'))
      ++end;
    std::string_view word = line.substr(at, end - at);
    word = word.substr(0, word.find_first_of("#]"));
    std::string name = replace_all(word.substr(0, word.find_last_not_of(".,;:!?)*") + 1), "\\ ", " ");
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    at = end;
  }
}

}  // namespace

Result<std::string> read_setup_file(const Path& file, const Workspace* project, std::size_t limit) {
  Path real = real_path(file);
  if (project != nullptr) {
    const ResolvedPath inside = TRY(project->resolve(file.lexically_relative(project->root()).native(), Access::read));
    if (project->is_hidden(inside.beneath)) return fail(Code::denied, "A rule keeps the model from reading it.");
    if (is_git_internal(inside.beneath)) return fail(Code::protected_path, "It is git's own data.");
    real = inside.absolute();
  } else if (Protection().covers(real.relative_path().native())) {
    return fail(Code::protected_path, "It holds credentials.");
  }
  const TextFile text = decode_text(TRY(os::read_regular_file(real, limit)));
  if (text.is_binary()) return fail(Code::not_text, "It is not text.");
  return to_utf8(plain_text(text.text));
}

std::vector<Path> find_setup_files(const Path& folder, std::string_view extension) {
  constexpr std::size_t most = 2000;
  std::vector<Path> files;
  std::set<Path> entered;
  std::vector<Path> folders = {folder};
  for (std::size_t next = 0; next < std::min(folders.size(), most); ++next) {
    if (!os::is_folder(folders[next]) || !entered.insert(real_path(folders[next])).second) continue;
    for (Path& path : os::list_folder(folders[next])) {
      if (path.filename().native().starts_with('.') || path.filename() == "node_modules") continue;
      if (os::is_folder(path)) {
        folders.push_back(std::move(path));
      } else if (ascii_lower(path.extension().native()) == extension && files.size() < most) {
        files.push_back(std::move(path));
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> imports_in(std::string_view markdown) {
  std::vector<std::string> names;
  std::string_view fence;
  for (const std::string_view whole : split_lines(markdown)) {
    const std::string_view line = trim(whole);
    if (!fence.empty()) {
      if (line.starts_with(fence)) fence = "";
    } else if (line.starts_with("~~~") ||
               (line.starts_with("```") && line.find('`', line.find_first_not_of('`')) == std::string_view::npos)) {
      fence = line.substr(0, line.find_first_not_of(line.front()));
    } else {
      add_imports(line, names);
    }
  }
  return names;
}

}  // namespace adze

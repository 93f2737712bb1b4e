#include "app/trust.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "workspace/walk/repository.hpp"
#include "workspace/workspace.hpp"

namespace adze {
namespace {

Path trust_record_path(const Path& file) {
  return os::data_folder() / "trust" / (content_hash(file.native()) + ".json");
}

// It holds the content itself: a fast hash could be matched on purpose.
Json trust_record(const Path& file, std::string_view content) {
  return {{"version", 1}, {"path", to_utf8(file.native())}, {"content", to_base64(content)}};
}

bool has_trust_record(const Path& file, std::string_view content) {
  const auto stored = os::read_regular_file(trust_record_path(file), 2 * max_settings_bytes);
  return stored && parse_json(*stored).value_or(Json()) == trust_record(file, content);
}

}  // namespace

bool is_trusted(const Path& file, std::string_view content) {
  if (has_trust_record(file, content)) return true;
  const Path root = project_root(file.parent_path());
  return std::ranges::any_of(checkouts_of(root), [&](const Path& other) {
    return other != root && has_trust_record(other / file.lexically_relative(root), content);
  });
}

bool is_trusted(const Path& file) {
  const auto content = os::read_regular_file(file, max_settings_bytes);
  return content && is_trusted(file, *content);
}

Result<ProjectFiles> read_project_files(const Path& workspace) {
  ProjectFiles files{.workspace = workspace};
  std::vector<Path> folders = {project_root(workspace)};
  if (folders.front() != workspace) folders.push_back(workspace);
  for (const Path& folder : folders) {
    for (const char* name : {".adze/config.toml", ".mcp.json"}) {
      auto content = os::read_regular_file(folder / name, max_settings_bytes);
      if (content) {
        files.contents.emplace_back(folder / name, std::move(*content));
      } else if (content.error().code != Code::not_found) {
        return fail(Code::invalid_arguments, "{}", content.error().message);
      }
    }
  }
  files.trusted =
      std::ranges::all_of(files.contents, [](const auto& file) { return is_trusted(file.first, file.second); });
  return files;
}

Path code_trust_mark(const Path& workspace) { return project_root(workspace) / ".adze/code"; }

Result<> trust(std::span<const std::pair<Path, std::string>> files) {
  for (const auto& [path, content] : files) {
    TRY(os::replace_file(trust_record_path(path), dump(trust_record(path, content))));
  }
  return {};
}

}  // namespace adze

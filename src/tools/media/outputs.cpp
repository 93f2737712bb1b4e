#include "tools/media/outputs.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/commit.hpp"
#include "workspace/names.hpp"

namespace adze::media {
namespace {

// The prompt's first words, as a name that needs no quoting in a page or a command.
std::string slug_of(std::string_view prompt) {
  constexpr std::size_t longest = 40;
  std::string slug;
  for (const char c : ascii_lower(head_of(prompt.substr(0, prompt.find('\n')), 200))) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      slug += c;
    } else if (!slug.empty() && !slug.ends_with('-')) {
      slug += '-';
    }
  }
  if (slug.size() > longest) slug.resize(std::min(slug.rfind('-', longest), longest));
  if (slug.ends_with('-')) slug.pop_back();
  return slug.empty() ? "untitled" : slug;
}

Path numbered(const Path& path, std::size_t number) {
  return path.parent_path() / fmt::format("{}-{}{}", path.stem().native(), number, path.extension().native());
}

bool is_taken(const Workspace& workspace, const Path& path) { return stamp_path(workspace.at(path)).has_value(); }

Path first_free(const Workspace& workspace, const Path& wanted, std::span<const std::string> promised = {}) {
  Path path = wanted;
  for (std::size_t number = 2; is_taken(workspace, path) || std::ranges::count(promised, path.native()) > 0; ++number) {
    path = numbered(wanted, number);
  }
  return path;
}

Result<> check_free(const Workspace& workspace, const Path& path) {
  if (!is_taken(workspace, path)) return {};
  return fail(Code::exists, "{} exists, and is never replaced. Choose another `output`.", escaped_name(path.native()));
}

// So that nothing is paid for that cannot be stored.
Result<> check_way_to(const Workspace& workspace, const Path& path) {
  constexpr std::size_t longest_name = 240;  // leaves room for a number
  Path reached;
  for (const Path& name : path) {
    if (!reached.empty() && is_taken(workspace, reached) && !os::is_folder(workspace.root() / reached)) {
      return fail(Code::exists, "{} is a file, where a folder is needed. Choose another `output`.",
                  escaped_name(reached.native()));
    }
    if (name.native().size() > longest_name) {
      return fail(Code::invalid_arguments, "A name in `output` is longer than {} bytes.", longest_name);
    }
    reached /= name;
  }
  return {};
}

}  // namespace

std::string extension_of(const Path& path) {
  const std::string ending = ascii_lower(path.extension().native());
  return ending == ".jpeg" ? "jpg" : ending.substr(ending.empty() ? 0 : 1);
}

Result<std::vector<std::string>> choose_outputs(const Workspace& workspace, std::string_view output,
                                                std::span<const std::string> prompts,
                                                std::span<const std::string> extensions) {
  Path named = TRY(workspace.resolve(output.empty() ? "media" : output, Access::write)).beneath;
  const bool is_folder = output.empty() || output.ends_with('/') || os::is_folder(workspace.root() / named);
  if (!is_folder) {
    TRY(check_free(workspace, named));
    if (!named.has_extension()) named += "." + extensions.front();
    if (std::ranges::count(extensions, extension_of(named)) == 0) {
      return fail(Code::invalid_arguments, "`output` must end in .{}, or in / for a folder.", join(extensions, ", ."));
    }
  }
  std::vector<std::string> paths;
  for (const std::string& prompt : prompts) {
    Path path = prompts.size() == 1 ? named : numbered(named, paths.size() + 1);
    if (is_folder) {
      path = first_free(workspace, named / fmt::format("{}.{}", slug_of(prompt), extensions.front()), paths);
    } else {
      TRY(check_free(workspace, path));
    }
    TRY(check_way_to(workspace, path));
    paths.push_back(TRY(workspace.resolve(path.native(), Access::write)).beneath);
  }
  return paths;
}

Result<std::string> deliver(const Workspace& workspace, const File& file, Path path) {
  if (!file.format.extension.empty() && file.format.extension != extension_of(path)) {
    path.replace_extension(file.format.extension);
  }
  path = Path(TRY(workspace.resolve(path.parent_path().native(), Access::write)).beneath) / path.filename();
  for (;;) {
    const FileChange change{.path = TRY(workspace.resolve(first_free(workspace, path).native(), Access::write)),
                            .source_fd = file.fd.get()};
    const auto written = commit_changes({&change, 1}, {});
    if (written) return change.path.beneath;
    // Another call may have taken the name in between.
    if (!is_taken(workspace, change.path.beneath)) return std::unexpected(written.error());
  }
}

}  // namespace adze::media

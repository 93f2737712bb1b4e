#include "policy/path_pattern.hpp"

#include "base/text.hpp"
#include "os/environment.hpp"
#include "workspace/walk/ignore_file.hpp"
#include "workspace/workspace.hpp"

namespace adze {

Result<PathPattern> PathPattern::parse(std::string_view glob, const Path& project, const Path& owner) {
  glob = trim(glob);
  if (glob.empty() || glob.starts_with('!') || glob.contains('\n')) {
    return fail(Code::invalid_arguments, "Between the brackets goes one glob, as in a .gitignore but without `!`.");
  }
  PathPattern made;
  made.base_ = glob.starts_with("//") ? "/" : glob.starts_with('/') ? owner : project;
  if (glob == "~" || glob.starts_with("~/")) {
    made.base_ = real_path(os::home_folder());
    glob.remove_prefix(1);
  }
  const bool anchored =
      glob.empty() || glob == "." || glob.starts_with('/') || glob.starts_with("./") || glob.starts_with("../");
  for (; glob.starts_with('/') || glob.starts_with("./") || glob.starts_with("../");
       glob.remove_prefix(glob.find('/') + 1)) {
    if (glob.starts_with("../")) made.base_ = made.base_.parent_path();
  }
  if (glob.empty() || glob == ".") glob = "**";

  const std::string exact = fmt::format("{}{}", anchored ? "/" : glob.starts_with('#') ? "\\" : "", glob);
  std::string wide = exact;
  if (exact.ends_with("/**") && exact != "/**") {
    // Without its ending, a single name has no slash left, and so matches at any depth.
    wide += '\n' + exact.substr(0, exact.size() - 3);
  }
  made.floating_ = !anchored;
  made.exact_ = std::make_shared<const IgnoreFile>(exact);
  made.wide_ = std::make_shared<const IgnoreFile>(wide);
  return made;
}

bool PathPattern::matches(const IgnoreFile& rules, const Path& base, std::string_view path) {
  const std::size_t skipped = base.has_relative_path() ? base.native().size() + 1 : 1;
  if (path.size() <= skipped || !path.starts_with(base.native()) || path[skipped - 1] != '/') return false;
  path.remove_prefix(skipped);
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = path.find('/', end + 1);
    if (rules.ignores(path.substr(0, end), true) == true) return true;
  }
  return false;
}

bool PathPattern::denies(std::string_view path, const Path& folder) const {
  if (matches(*wide_, base_, path)) return true;
  return floating_ && !folder.empty() && folder.native() != base_.native() && matches(*wide_, folder, path);
}

}  // namespace adze

#include "tools/deploy/public_file.hpp"

#include "base/text.hpp"
#include "tools/deploy/bundle.hpp"
#include "workspace/missing_file.hpp"
#include "workspace/names.hpp"

namespace adze::deploy {

std::unexpected<Error> never_published(std::string_view path) {
  return fail(Code::protected_path, "{} holds credentials, so it is never published. Leave it out of the deploy.",
              excerpt(path, 200));
}

Result<std::string> resolve_public(const Workspace& workspace, std::string_view path) {
  auto real = workspace.resolve(path, Access::read);
  if (!real && real.error().code == Code::protected_path) return never_published(path);
  if (real && is_git_internal(real->beneath)) {
    return fail(Code::protected_path, "{} is git's own data, which is never published.", excerpt(path, 200));
  }
  if (real && workspace.is_hidden(real->beneath)) {
    return fail(Code::denied, "A rule of the user's guards {}, so it is not published.", excerpt(path, 200));
  }
  return TRY(std::move(real)).beneath;
}

Result<os::Fd> open_public(const Workspace& workspace, const std::string& real) {
  if (!os::exists(workspace.root() / real)) return missing_file(workspace.at(real));
  std::error_code error;
  if (!std::filesystem::is_regular_file(workspace.root() / real, error)) {
    return fail(Code::not_text, "{} is no regular file, so it cannot be published.", escaped_name(real));
  }
  os::Fd file = TRY(workspace.folder().open_to_read(real));
  if (TRY(os::size_of(file.get())) > max_file_bytes) {
    return fail(Code::too_large, "{} is larger than {}, the limit for a file.", escaped_name(real),
                byte_size(max_file_bytes));
  }
  return file;
}

}  // namespace adze::deploy

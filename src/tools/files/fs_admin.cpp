// `copy_file`, `rename_file`, `delete_file`, `create_folder` and `file_info`.
#include "base/text.hpp"
#include "base/time.hpp"
#include "os/entry.hpp"
#include "tools/files/entries.hpp"
#include "tools/files/files.hpp"
#include "workspace/commit.hpp"
#include "workspace/names.hpp"

namespace adze {
namespace {

using EntryKind = os::Listed::Kind;

// `check` dooms the call, and is asked again just before `act`, since an approval takes time.
Prepared prepared_admin(std::vector<std::string> writes, const std::string& subject, std::string_view done,
                        std::function<Result<>()> check, std::function<Result<>()> act) {
  Prepared prepared{.effects = {.tier = Tier::write, .writes = std::move(writes)}, .subject = subject};
  if (auto possible = check(); !possible) prepared.doomed = std::move(possible.error());
  prepared.run = [check = std::move(check), act = std::move(act),
                  text = fmt::format("{} {}.", done, subject)](CallContext& /*call*/) -> Result<ToolResult> {
    TRY(check());
    TRY(act());
    return ToolResult{.text = text, .data = Json::object()};
  };
  return prepared;
}

Result<> require_free(const Workspace& workspace, const std::string& path) {
  const auto stamp = stamp_path(workspace, path);
  if (!stamp) return {};
  return fail(Code::exists, "{} exists already, and nothing is overwritten. {}",
              path.empty() ? "." : escaped_name(path),
              stamp->kind() == EntryKind::folder ? "Give the whole new path, with its last name."
                                                 : "Choose another name, or delete it first.");
}

std::string from_and_to(const std::string& from, const std::string& to) {
  return fmt::format("{} to {}", escaped_name(from), escaped_name(to));
}

// Leaves no new folder behind when `act` fails.
Result<> in_made_folder(const Workspace& workspace, const Path& path,
                        const std::function<Result<>(const os::Folder&)>& act) {
  std::vector<Path> made;
  const auto folder = make_folders(workspace, path, made);
  Result<> done = folder ? act(*folder) : std::unexpected(folder.error());
  if (!done) remove_folders(workspace, made);
  return done;
}

Result<Prepared> prepare_copy(const Workspace& workspace, const Json& arguments, const Cancel& /*cancel*/) {
  const std::string from = TRY(workspace.resolve(text_at(arguments, "from"), Access::read));
  const std::string to = TRY(resolve_entry(workspace, text_at(arguments, "to"), Access::write));
  const auto check = [&workspace, from, to]() -> Result<> {
    TRY(open_file(workspace, from));
    return require_free(workspace, to);
  };
  const auto act = [&workspace, change = FileChange{.path = to, .copy_of = from}] {
    return commit_changes(workspace, {&change, 1}, {});
  };
  return prepared_admin({to}, from_and_to(from, to), "Copied", check, act);
}

Result<Prepared> prepare_rename(const Workspace& workspace, const Json& arguments, const Cancel& cancel) {
  const std::string from = TRY(resolve_entry(workspace, text_at(arguments, "from"), Access::write));
  const std::string to = TRY(resolve_entry(workspace, text_at(arguments, "to"), Access::write));
  const auto check = [&workspace, from, to, cancel]() -> Result<> {
    if (from.empty()) return fail(Code::protected_path, "The workspace itself cannot be moved.");
    if (to.starts_with(from + "/")) return fail(Code::invalid_arguments, "`to` lies inside `from`.");
    // Under another name, a credential file might no longer be protected.
    if (TRY(existing_entry(workspace, from)).kind() == EntryKind::folder) TRY(survey_folder(workspace, from, cancel));
    return require_free(workspace, to);
  };
  const auto act = [&workspace, source = Path(from), target = Path(to)]() -> Result<> {
    const os::Folder old_folder = TRY(workspace.folder().open_folder(source.parent_path()));
    return in_made_folder(workspace, target.parent_path(), [&](const os::Folder& new_folder) {
      return os::entry::move(old_folder.fd(), source.filename(), new_folder.fd(), target.filename());
    });
  };
  return prepared_admin({from, to}, from_and_to(from, to), "Renamed", check, act);
}

Result<Prepared> prepare_delete_file(const Workspace& workspace, const Json& arguments, const Cancel& /*cancel*/) {
  const std::string path = TRY(resolve_entry(workspace, text_at(arguments, "path"), Access::write));
  const auto check = [&workspace, path]() -> Result<> {
    if (TRY(existing_entry(workspace, path)).kind() != EntryKind::folder) return {};
    return fail(Code::invalid_arguments, "That is a folder. delete_directory removes it.");
  };
  const auto act = [&workspace, file = Path(path)]() -> Result<> {
    const os::Folder folder = TRY(workspace.folder().open_folder(file.parent_path()));
    return os::entry::remove(folder.fd(), file.filename());
  };
  return prepared_admin({path}, escaped_name(path), "Deleted", check, act);
}

Result<Prepared> prepare_create_folder(const Workspace& workspace, const Json& arguments, const Cancel& /*cancel*/) {
  const std::string path = TRY(resolve_entry(workspace, text_at(arguments, "path"), Access::write));
  const auto check = [&workspace, path]() -> Result<> {
    if (!stamp_path(workspace, path)) return {};
    return fail(Code::exists, "{} exists already.", path.empty() ? "." : escaped_name(path));
  };
  const auto act = [&workspace, path] {
    return in_made_folder(workspace, path, [](const os::Folder&) { return Result<>(); });
  };
  return prepared_admin({path}, escaped_name(path), "Created", check, act);
}

Result<ToolResult> describe_entry(const Workspace& workspace, const std::string& path) {
  constexpr std::array kinds = {"file", "folder", "link", "other"};
  const os::EntryStamp stamp = TRY(existing_entry(workspace, path));
  Json data = {{"path", path.empty() ? "." : escaped_name(path)},
               {"kind", kinds[std::to_underlying(stamp.kind())]},
               {"size", stamp.size},
               {"mode", fmt::format("{:04o}", stamp.mode & 07777)},
               {"modified", local_time(stamp.modified_ns / 1'000'000'000, "%FT%T%z")}};
  if (stamp.kind() == EntryKind::link) data["target"] = escaped_name(TRY(workspace.resolve(path, Access::read)));
  return ToolResult{.text = dump(data), .data = data};
}

Result<Prepared> prepare_info(const Workspace& workspace, const Json& arguments, const Cancel& /*cancel*/) {
  const std::string path = TRY(resolve_entry(workspace, text_at(arguments, "path"), Access::read));
  return Prepared{.effects = {.tier = Tier::read, .danger = Danger::observing, .plan_safe = true, .retry_safe = true},
                  .subject = escaped_name(path),
                  .run = [&workspace, path](CallContext& /*call*/) { return describe_entry(workspace, path); }};
}

}  // namespace

std::vector<Tool> fs_admin_tools(const Workspace& workspace) {
  const std::vector<Param> one = {{.name = "path", .required = true}};
  const std::vector<Param> two = {{.name = "from", .required = true}, {.name = "to", .required = true}};
  const auto with = [&workspace](decltype(&prepare_info) prepare, Tier tier, Tool tool) {
    tool.tier = tier;
    tool.lane = tier == Tier::read ? Lane::reads : Lane::changes;
    tool.prepare = [&workspace, prepare](const Json& arguments, CallContext& context) {
      return prepare(workspace, arguments, context.cancel());
    };
    return tool;
  };
  return {
      with(prepare_copy, Tier::write,
           {.name = "copy_file",
            .summary = "copy a file",
            .description = "Copy a file to a path that is free.",
            .params = two}),
      with(prepare_rename, Tier::write,
           {.name = "rename_file",
            .summary = "move a file or folder",
            .description = "Move a file, a link or a folder to a path that is free.",
            .params = two}),
      with(prepare_delete_file, Tier::write,
           {.name = "delete_file",
            .summary = "remove a file",
            .description = "Delete a file, or a link but not what it leads to.",
            .params = one}),
      with(prepare_create_folder, Tier::write,
           {.name = "create_folder",
            .summary = "make a folder",
            .description = "Make a folder, and those on the way to it.",
            .params = one}),
      with(prepare_info, Tier::read,
           {.name = "file_info",
            .summary = "kind, size and time",
            .description = "Give the kind, size in bytes, mode and time of change of a file or folder.",
            .params = one}),
  };
}

}  // namespace adze

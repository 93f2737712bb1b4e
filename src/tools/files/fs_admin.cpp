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
Prepared prepared_admin(const std::vector<ResolvedPath>& writes, const std::string& subject, std::string_view done,
                        std::function<Result<>()> check, std::function<Result<>()> act) {
  Prepared prepared{.effects = {.tier = Tier::write}, .subject = subject};
  for (const ResolvedPath& path : writes) note_use(prepared.effects, path, Access::write);
  if (auto possible = check(); !possible) prepared.doomed = std::move(possible.error());
  prepared.run = [check = std::move(check), act = std::move(act),
                  text = fmt::format("{} {}.", done, subject)](CallContext& /*call*/) -> Result<ToolResult> {
    TRY(check());
    TRY(act());
    return ToolResult{.text = text, .data = Json::object()};
  };
  return prepared;
}

Result<> require_free(const ResolvedPath& path) {
  const auto stamp = stamp_path(path);
  if (!stamp) return {};
  return fail(Code::exists, "{} exists already, and nothing is overwritten. {}", path.shown(),
              stamp->kind() == EntryKind::folder ? "Give the whole new path, with its last name."
                                                 : "Choose another name, or delete it first.");
}

std::string from_and_to(const ResolvedPath& from, const ResolvedPath& to) {
  return fmt::format("{} to {}", from.shown(), to.shown());
}

// Leaves no new folder behind when `act` fails.
Result<> in_made_folder(const ResolvedPath& path, const std::function<Result<>(const os::Folder&)>& act) {
  std::vector<ResolvedPath> made;
  const auto folder = make_folders(path, made);
  Result<> done = folder ? act(*folder) : std::unexpected(folder.error());
  if (!done) remove_folders(made);
  return done;
}

Result<Prepared> prepare_copy(const FolderSet& folders, const Json& arguments, const Cancel& /*cancel*/) {
  const ResolvedPath from = TRY(folders.resolve(text_at(arguments, "from"), Access::read));
  const ResolvedPath to = TRY(resolve_entry(folders, text_at(arguments, "to"), Access::write));
  const auto check = [from, to]() -> Result<> {
    TRY(open_file(from));
    return require_free(to);
  };
  const auto act = [change = FileChange{.path = to, .copy_of = from}] { return commit_changes({&change, 1}, {}); };
  Prepared prepared = prepared_admin({to}, from_and_to(from, to), "Copied", check, act);
  note_use(prepared.effects, from, Access::read);
  return prepared;
}

Result<Prepared> prepare_rename(const FolderSet& folders, const Json& arguments, const Cancel& cancel) {
  const ResolvedPath from = TRY(resolve_entry(folders, text_at(arguments, "from"), Access::write));
  const ResolvedPath to = TRY(resolve_entry(folders, text_at(arguments, "to"), Access::write));
  const auto check = [from, to, cancel]() -> Result<> {
    if (from.beneath.empty()) return fail(Code::protected_path, "The workspace itself cannot be moved.");
    if (to != from && is_within(to.absolute(), from.absolute()))
      return fail(Code::invalid_arguments, "`to` lies inside `from`.");
    // Under another name, a credential file might no longer be protected.
    if (TRY(existing_entry(from)).kind() == EntryKind::folder) TRY(survey_folder(from, cancel));
    return require_free(to);
  };
  const auto act = [from, to, cancel]() -> Result<> {
    const os::Folder old_folder = TRY(open_parent(from));
    TRY(lock_for_changes(old_folder, cancel));
    return in_made_folder(to.parent(), [&](const os::Folder& new_folder) {
      return os::entry::move(old_folder.fd(), from.last_name(), new_folder.fd(), to.last_name());
    });
  };
  Prepared prepared = prepared_admin({from, to}, from_and_to(from, to), "Renamed", check, act);
  // A rule may name a file in the folder, under its old name or its new one.
  const FolderContents contents = survey_folder(from, cancel).value_or(FolderContents());
  for (const std::string& file : contents.files) {
    prepared.effects.also_writes.insert(prepared.effects.also_writes.end(),
                                        {file, to.name() + file.substr(from.name().size())});
  }
  return prepared;
}

Result<Prepared> prepare_delete_file(const FolderSet& folders, const Json& arguments, const Cancel& cancel) {
  const ResolvedPath path = TRY(resolve_entry(folders, text_at(arguments, "path"), Access::write));
  const auto check = [path]() -> Result<> {
    if (TRY(existing_entry(path)).kind() != EntryKind::folder) return {};
    return fail(Code::invalid_arguments, "That is a folder. delete_directory removes it.");
  };
  const auto act = [path, cancel]() -> Result<> {
    const os::Folder folder = TRY(open_parent(path));
    TRY(lock_for_changes(folder, cancel));
    return os::entry::remove(folder.fd(), path.last_name());
  };
  return prepared_admin({path}, path.shown(), "Deleted", check, act);
}

Result<Prepared> prepare_create_folder(const FolderSet& folders, const Json& arguments, const Cancel& /*cancel*/) {
  const ResolvedPath path = TRY(resolve_entry(folders, text_at(arguments, "path"), Access::write));
  const auto check = [path]() -> Result<> {
    if (!stamp_path(path)) return {};
    return fail(Code::exists, "{} exists already.", path.shown());
  };
  const auto act = [path] { return in_made_folder(path, [](const os::Folder&) { return Result<>(); }); };
  return prepared_admin({path}, path.shown(), "Created", check, act);
}

Result<ToolResult> describe_entry(const FolderSet& folders, const ResolvedPath& path) {
  constexpr std::array kinds = {"file", "folder", "link", "other"};
  const os::EntryStamp stamp = TRY(existing_entry(path));
  Json data = {{"path", path.shown()},
               {"kind", kinds[std::to_underlying(stamp.kind())]},
               {"size", stamp.size},
               {"mode", fmt::format("{:04o}", stamp.mode & 07777)},
               {"modified", local_time(stamp.modified_ns / 1'000'000'000, "%FT%T%z")}};
  if (stamp.kind() == EntryKind::link) data["target"] = TRY(folders.resolve(path.name(), Access::read)).shown();
  return ToolResult{.text = dump(data), .data = data};
}

Result<Prepared> prepare_info(const FolderSet& folders, const Json& arguments, const Cancel& /*cancel*/) {
  const ResolvedPath path = TRY(resolve_entry(folders, text_at(arguments, "path"), Access::read));
  return Prepared{.effects = {.tier = Tier::read,
                              .danger = Danger::observing,
                              .plan_safe = true,
                              .retry_safe = true,
                              .reads = {path.name()}},
                  .subject = path.shown(),
                  .run = [&folders, path](CallContext& /*call*/) { return describe_entry(folders, path); }};
}

}  // namespace

std::vector<Tool> fs_admin_tools(const FolderSet& folders) {
  const std::vector<Param> one = {{.name = "path", .required = true}};
  const std::vector<Param> two = {{.name = "from", .required = true}, {.name = "to", .required = true}};
  const auto with = [&folders](decltype(&prepare_info) prepare, Tier tier, Tool tool) {
    tool.tier = tier;
    tool.lane = tier == Tier::read ? Lane::reads : Lane::changes;
    tool.prepare = [&folders, prepare](const Json& arguments, CallContext& context) {
      return prepare(folders, arguments, context.cancel());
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

// The `delete_directory` tool.
#include "base/text.hpp"
#include "os/entry.hpp"
#include "tools/files/entries.hpp"
#include "tools/files/files.hpp"
#include "workspace/names.hpp"
#include "workspace/snapshot.hpp"
#include "workspace/undo/scan.hpp"

namespace adze {
namespace {

Result<FolderContents> check_deletable(const ResolvedPath& path, const Cancel& cancel) {
  if (path.beneath.empty())
    return fail(Code::protected_path, "The workspace itself cannot be deleted. Name a folder in it.");
  const os::Listed::Kind kind = TRY(existing_entry(path)).kind();
  if (kind != os::Listed::Kind::folder) {
    return fail(Code::invalid_arguments,
                "{} is a {}, not a folder. Remove it with `rm`, or with delete_file if you have it.", path.shown(),
                kind == os::Listed::Kind::link ? "link" : "file");
  }
  FolderContents contents = TRY(survey_folder(path, cancel));
  if (!os::entry::check_writable(TRY(open_parent(path)).fd(), ".")) contents.read_only = path.parent().shown();
  if (!contents.read_only.empty()) {
    return fail(Code::failed, "The folder {} is read-only, so nothing was deleted.", escaped_name(contents.read_only));
  }
  return contents;
}

std::string folder_in_words(const ResolvedPath& path, const FolderContents& contents) {
  return fmt::format("{}, with {} and {}", path.shown(), counted(contents.files.size(), "file"),
                     counted(contents.folders, "folder"));
}

Result<> remove_tree(const os::Folder& parent, const std::string& name, const Cancel& cancel) {
  const os::Folder folder = TRY(parent.open_folder(name));
  for (const os::Listed& entry : TRY(os::list_entries(folder.fd()))) {
    if (cancel.stop_requested()) return cancelled();
    const bool is_folder = entry.kind == os::Listed::Kind::folder;
    TRY(is_folder ? remove_tree(folder, entry.name, cancel) : os::entry::remove(folder.fd(), entry.name));
  }
  return os::entry::remove_folder(parent.fd(), name);
}

// The folder is checked again, since an approval takes time.
Result<ToolResult> run_delete(const ResolvedPath& path, const Cancel& cancel) {
  const FolderContents contents = TRY(check_deletable(path, cancel));
  if (const auto removed = remove_tree(TRY(open_parent(path)), path.last_name(), cancel); !removed) {
    return fail(removed.error().code, "{} may be deleted in part. {}", path.shown(), removed.error().message);
  }
  return ToolResult{.text = fmt::format("Deleted {}.", folder_in_words(path, contents)), .data = Json::object()};
}

Effects effects_of_deleting(const ResolvedPath& path, bool checkpointed, const Cancel& cancel) {
  Effects effects{.tier = Tier::write};
  note_use(effects, path, Access::write);
  // What cannot be walked is refused anyway.
  const std::optional<std::string> loss =
      checkpointed ? undo::why_not_saved(*path.folder, path.beneath, cancel).value_or(std::nullopt)
                   : "it is switched off";
  if (loss) {
    effects.danger = Danger::risky;
    effects.why = fmt::format("Undo could not bring it all back: {}.", escaped_name(*loss));
  }
  return effects;
}

Result<Prepared> prepare_delete(const FolderSet& folders, const Json& arguments, bool checkpointed,
                                const Cancel& cancel) {
  const ResolvedPath path = TRY(resolve_entry(folders, text_at(arguments, "path"), Access::write));
  auto contents = check_deletable(path, cancel);
  Prepared prepared{.effects = effects_of_deleting(path, checkpointed, cancel),
                    .subject = path.shown(),
                    .preview = contents ? "Delete " + folder_in_words(path, *contents) : "",
                    .doomed = contents ? std::nullopt : std::optional(contents.error()),
                    .run = [path](CallContext& call) { return run_delete(path, call.cancel()); }};
  if (contents) std::ranges::move(contents->files, std::back_inserter(prepared.effects.also_writes));
  return prepared;
}

}  // namespace

Tool delete_directory_tool(const FolderSet& folders, bool checkpointed) {
  return {
      .name = "delete_directory",
      .summary = "remove a folder",
      .description = "Delete a folder and all in it. Links in it are removed, never followed.",
      .params = {{.name = "path", .required = true}},
      .tier = Tier::write,
      .lane = Lane::changes,
      .aliases = {"local.delete_directory"},
      .prepare =
          [&folders, checkpointed](const Json& arguments, CallContext& context) {
            return prepare_delete(folders, arguments, checkpointed, context.cancel());
          },
  };
}

}  // namespace adze

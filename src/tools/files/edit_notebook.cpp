// The `edit_notebook` tool.
#include "tools/files/drafts.hpp"
#include "tools/files/files.hpp"
#include "tools/files/notebook.hpp"
#include "workspace/seen.hpp"

namespace adze {
namespace {

Result<Drafts> draft_cell_change(const ResolvedPath& path, const Json& arguments, const CallContext& call) {
  Snapshot before = TRY(take_snapshot(TRY(open_file(path))));
  if (!before.whole()) return fail(Code::too_large, "{} is larger than {}.", path.shown(), byte_size(max_edited_bytes));
  if (auto refusal = Seen(call.transcript()).refusal(path.name(), before))
    return std::unexpected(std::move(refusal->error));
  TextFile file = decode_text(before.bytes);
  const Notebook notebook = TRY(Notebook::of(file.text));
  const std::string& action = text_at(arguments, "action");
  const std::string& cell = text_at(arguments, "cell");
  const std::string& source = text_at(arguments, "source");
  const std::string& type = text_at(arguments, "type");

  const auto found = notebook.find(cell);
  const bool at_top = !found && action == "insert" && (cell == "0" || notebook.size() == 0);
  const std::size_t place = at_top ? 0 : TRY(found) + (action == "insert" ? 1 : 0);
  const bool keeps_outputs = action == "replace" && notebook.has_outputs(place) && (type.empty() || type == "code");
  file.text = action == "replace"  ? notebook.replacing(place, source, type)
              : action == "insert" ? notebook.inserting(place, source, type)
                                   : notebook.deleting(place);
  Drafts drafts;
  if (drafts.add(path, std::move(before), file, Drafts::Way::replacing); drafts.changes.empty()) return drafts;
  drafts.report =
      fmt::format("{} cell {} of {}.{}",
                  action == "replace"  ? "Replaced"
                  : action == "insert" ? "Inserted"
                                       : "Deleted",
                  place + 1, path.shown(), keeps_outputs ? " Its outputs are still those of the old source." : "");
  return drafts;
}

}  // namespace

Tool edit_notebook_tool(const FolderSet& folders) {
  return {.name = "edit_notebook",
          .summary = "Jupyter cells",
          .description = "Change one cell of a Jupyter notebook that you have read.",
          .params = {{.name = "path", .required = true},
                     {.name = "cell",
                      .about = "Its id, or its number from 1. insert goes after it, or first with 0",
                      .required = true,
                      .or_number = true},
                     {.name = "action", .required = true, .choices = {"replace", "insert", "delete"}},
                     {.name = "source"},
                     {.name = "type", .choices = {"code", "markdown", "raw"}}},
          .tier = Tier::write,
          .lane = Lane::changes,
          .prepare = [&folders](const Json& arguments, CallContext& context) -> Result<Prepared> {
            if (text_at(arguments, "action") != "delete" && !arguments.contains("source"))
              return fail(Code::invalid_arguments, "`source` is required.");
            const ResolvedPath path = TRY(folders.resolve(text_at(arguments, "path"), Access::write));
            return prepared_change({&path, 1}, draft_cell_change(path, arguments, context));
          }};
}

}  // namespace adze

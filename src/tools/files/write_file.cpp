// The `write_file` tool.
#include "base/text.hpp"
#include "tools/files/drafts.hpp"
#include "tools/files/files.hpp"
#include "workspace/line_views.hpp"
#include "workspace/names.hpp"
#include "workspace/seen.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

struct WriteRequest {
  ResolvedPath path;
  std::string content;
  std::string mode;

  bool skips_checks() const { return mode == "overwrite" || mode == "append"; }
};

Result<> check_replaceable(const WriteRequest& request, const Snapshot& before, bool binary, const Seen& seen) {
  const std::string name = request.path.shown();
  if (request.mode == "create") return fail(Code::exists, "{} was created a moment ago.", name);
  if (binary && request.mode == "append") return fail(Code::not_text, "{} is a binary file.", name);
  if (request.skips_checks()) return {};
  if (binary && !seen.has(request.path.name())) {
    return fail(Code::not_read, "{} is a binary file that you have not read. Set `mode` to overwrite to replace it.",
                name);
  }
  if (auto refusal = seen.refusal(request.path.name(), before)) return std::unexpected(std::move(refusal->error));
  return {};
}

Result<Drafts> draft_write(const WriteRequest& request, const CallContext& call) {
  if (request.mode == "create" && stamp_path(request.path)) {
    return fail(Code::exists, "{} exists already. Choose another name, or read it and then write without `mode`.",
                request.path.shown());
  }
  std::optional<Snapshot> before = TRY(snapshot_if_present(request.path));
  TextFile file = before ? text_of(*before) : TextFile();
  if (before) TRY(check_replaceable(request, *before, file.is_binary(), Seen(call.transcript())));
  if (file.is_binary()) file = {};
  const bool appends = before && request.mode == "append";
  TRY(appends ? append_text(file, request.content) : replace_text(file, request.content));

  const std::string_view verb = appends ? "Appended to" : before ? "Replaced" : "Created";
  Drafts drafts;
  drafts.add(request.path, std::move(before), file, appends ? Drafts::Way::appending : Drafts::Way::replacing);
  if (drafts.changes.empty()) return drafts;
  drafts.report = fmt::format("{} {} ({}).", verb, request.path.shown(), counted(count_lines(request.content), "line"));
  return drafts;
}

// These modes do not ask what the file held, so it may change until the last moment.
Result<ToolResult> write_unchecked(const WriteRequest& request, const CallContext& call) {
  constexpr int most_tries = 32;
  for (int tries = 1;; ++tries) {
    auto result = TRY(draft_write(request, call)).commit(call);
    const bool overtaken = !result && (result.error().code == Code::stale || result.error().code == Code::exists);
    if (!overtaken || tries == most_tries) return result;
  }
}

Prepared as_dry_run(Prepared real) {
  const std::string text =
      fmt::format("Nothing was written. {}{}",
                  real.preview.empty() ? "No text would change." : "The change would be:\n", real.preview);
  return {.effects = {.tier = Tier::read,
                      .danger = Danger::observing,
                      .plan_safe = true,
                      .reads = real.effects.writes,
                      .also_reads = real.effects.also_writes},
          .subject = real.subject + " (dry run)",
          .doomed = std::move(real.doomed),
          .run = [result = ToolResult{.text = text, .data = {{"changed", Json::array()}}}](
                     CallContext& /*call*/) -> Result<ToolResult> { return result; }};
}

Result<Prepared> prepare_write(const FolderSet& folders, const Json& arguments, const CallContext& context) {
  const std::string& given = text_at(arguments, "path");
  WriteRequest request{TRY(folders.resolve(given, Access::write)), text_at(arguments, "content"),
                       text_at(arguments, "mode")};
  if (given.ends_with('/') || given.ends_with("/.")) {
    return fail(Code::invalid_arguments, "`path` must name a file. The folders on the way to it are made as needed.");
  }
  Prepared prepared = prepared_change({&request.path, 1}, draft_write(request, context));
  if (flag_at(arguments, "dryRun")) return as_dry_run(std::move(prepared));
  prepared.effects.overwrites = request.mode == "overwrite";
  if (request.skips_checks()) {
    prepared.run = [request = std::move(request)](CallContext& call) { return write_unchecked(request, call); };
  }
  return prepared;
}

}  // namespace

Tool write_file_tool(const FolderSet& folders) {
  return {
      .name = "write_file",
      .summary = "create or replace a file",
      .description = "Create a file, or replace one that you have read.",
      .params = {{.name = "path", .required = true},
                 {.name = "content", .required = true},
                 {.name = "mode", .choices = {"checked", "create", "append", "overwrite"}},
                 {.name = "dryRun", .type = Type::boolean}},
      .essentials = {"path", "content"},
      .tier = Tier::write,
      .lane = Lane::changes,
      .deferred = false,
      .aliases = {"local.write"},
      .prepare = [&folders](const Json& arguments,
                            CallContext& context) { return prepare_write(folders, arguments, context); },
  };
}

}  // namespace adze

// The `edit_file` tool.
#include "base/allowance.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "tools/files/drafts.hpp"
#include "tools/files/files.hpp"
#include "workspace/edit/many.hpp"
#include "workspace/edit/patch.hpp"
#include "workspace/edit/replace.hpp"
#include "workspace/names.hpp"
#include "workspace/seen.hpp"

namespace adze {
namespace {

// One step of a call. It points into the arguments.
struct EditStep {
  enum class Kind : std::uint8_t { replace, patch, append };

  Kind kind;
  const Json* fields;
  ResolvedPath path;
  std::string label;  // "edits[2]: " in a batch
};

// Some models fill each argument that they do not use with an empty value.
Result<EditStep::Kind> kind_of_edit(const Json& fields, std::string_view other) {
  const bool replaces = !text_at(fields, "old").empty() || !text_at(fields, "new").empty();
  if (!text_at(fields, other).empty()) {
    if (replaces) return fail(Code::invalid_arguments, "Give `old` and `new`, or `{}`, not both.", other);
    return other == "patch" ? EditStep::Kind::patch : EditStep::Kind::append;
  }
  if (fields.contains("old") && fields.contains("new")) return EditStep::Kind::replace;
  if (fields.contains("old"))
    return fail(Code::invalid_arguments, "`new` is required with `old`. An empty one deletes.");
  if (!replaces && fields.contains("append")) return EditStep::Kind::append;
  return fail(Code::invalid_arguments, "Give `old` (the text to replace) and `new`. Or give `{}`.", other);
}

Result<std::vector<EditStep>> steps_of(const FolderSet& folders, const Json& arguments) {
  std::vector<EditStep> steps;
  const auto add = [&](const Json& fields, std::string_view other, const std::string& label) -> Result<> {
    const std::string& path = text_at(text_at(fields, "path").empty() ? arguments : fields, "path");
    if (path.empty()) return fail(Code::invalid_arguments, "{}`path` is required.", label);
    const auto kind = kind_of_edit(fields, other);
    if (!kind) return fail(kind.error().code, "{}{}", label, kind.error().message);
    ResolvedPath real = TRY(folders.resolve(path, Access::write));
    steps.push_back({*kind, &fields, std::move(real), label});
    return {};
  };
  const auto& edits = list_at(arguments, "edits");
  if (edits.empty()) {
    TRY(add(arguments, "patch", ""));
    return steps;
  }
  const auto given = [&](const char* key) { return !text_at(arguments, key).empty(); };
  if (given("old") || given("new") || given("patch") || flag_at(arguments, "replaceAll")) {
    return fail(Code::invalid_arguments,
                "For one change, send only `path`, `old` and `new`. For several, send `edits` with no `old`, `new`, "
                "`replaceAll` or `patch` beside it.");
  }
  for (const Json& edit : edits) TRY(add(edit, "append", fmt::format("edits[{}]: ", steps.size())));
  return steps;
}

struct EditedFile {
  Snapshot before;
  TextFile text;
  bool only_appended = true;
  bool as_written = true;  // it gets the very text that the model sent
};
using EditedFiles = std::map<std::string, EditedFile>;

Result<EditedFile> open_to_edit(const ResolvedPath& path) {
  auto file = open_file(path);
  if (!file && file.error().code == Code::not_found) file.error().message += "\nwrite_file makes new files.";
  const OpenFile opened = TRY(std::move(file));
  if (opened.stamp.size > max_edited_bytes) {
    return fail(Code::too_large, "{} has {}, and edit_file takes at most {}. Change it with a command.", path.shown(),
                byte_size(opened.stamp.size), byte_size(max_edited_bytes));
  }
  EditedFile edited{.before = TRY(take_snapshot(opened))};
  edited.text = decode_text(edited.before.bytes);
  if (edited.text.is_binary()) return fail(Code::not_text, "{} is a binary file.", path.shown());
  return edited;
}

// Names all the files that must be read first, as far as one result can show them whole.
Result<EditedFiles> open_all_to_edit(std::span<const ResolvedPath> paths, std::span<const EditStep> steps,
                                     const Seen& seen) {
  constexpr std::size_t most_refusal_bytes = 15'000;
  EditedFiles files;
  std::optional<Error> refused;
  for (const ResolvedPath& path : paths) {
    EditedFile file = TRY(open_to_edit(path));
    file.only_appended = std::ranges::all_of(
        steps, [&](const EditStep& step) { return step.path != path || step.kind == EditStep::Kind::append; });
    auto refusal = file.only_appended ? std::nullopt : seen.refusal(path.name(), file.before);
    if (!refusal) {
      files.emplace(path.name(), std::move(file));
    } else if (!refused) {
      refused = std::move(refusal->error);
    } else if (refused->message.size() + refusal->error.message.size() < most_refusal_bytes) {
      refused->message += "\n" + refusal->error.message;
    }
  }
  if (refused) return std::unexpected(std::move(*refused));
  return files;
}

// Gives what the diff does not tell, if anything.
Result<std::string> apply_step(const EditStep& step, EditedFile& edited) {
  TextFile& file = edited.text;
  const Json& fields = *step.fields;
  if (step.kind != EditStep::Kind::replace) {
    TRY(step.kind == EditStep::Kind::patch ? apply_patch(file, text_at(fields, "patch"))
                                           : append_text(file, text_at(fields, "append")));
    return "";
  }
  const bool all = flag_at(fields, "replaceAll");
  const Replaced replaced = TRY(replace_in(file, {text_at(fields, "old"), text_at(fields, "new"), all}));
  if (replaced.loosely || replaced.unnumbered) edited.as_written = false;
  if (!all && !replaced.loosely) return "";
  return fmt::format("{}Replaced in {}{}.\n", step.label, counted(replaced.places, "place"),
                     replaced.loosely ? ", where `old` matched but for whitespace" : "");
}

// As in ": lines 3-5, 9".
std::string ranges_in_words(std::span<const LineRange> ranges) {
  constexpr std::size_t most_named = 12;
  std::vector<std::string> words;
  for (const auto [first, count] : ranges.first(std::min(ranges.size(), most_named))) {
    words.push_back(count > 1    ? fmt::format("{}-{}", first, first + count - 1)
                    : count == 1 ? std::to_string(first)
                                 : fmt::format("{} (removed there)", first));
  }
  if (ranges.size() > most_named) words.emplace_back("and later");
  if (words.empty()) return "";
  return fmt::format(": line{} {}", words.size() > 1 || ranges.front().count > 1 ? "s" : "", join(words, ", "));
}

bool apply_at_once(std::span<const EditStep> steps, EditedFiles& files) {
  std::vector<Replacement> replacements;
  for (const EditStep& step : steps) {
    if (step.kind != EditStep::Kind::replace || step.path != steps.front().path) return false;
    replacements.push_back(
        {text_at(*step.fields, "old"), text_at(*step.fields, "new"), flag_at(*step.fields, "replaceAll")});
  }
  return replace_at_once(files.at(steps.front().path.name()).text, replacements);
}

// Each step by itself reads the whole file, so long runs of them are tried in one pass first.
Result<> apply_steps(std::span<const EditStep> steps, EditedFiles& files, std::string& report, const Cancel& cancel) {
  constexpr std::size_t long_run = 16;
  if (steps.size() >= long_run) {
    if (apply_at_once(steps, files)) return {};
    TRY(apply_steps(steps.first(steps.size() / 2), files, report, cancel));
    return apply_steps(steps.subspan(steps.size() / 2), files, report, cancel);
  }
  for (const EditStep& step : steps) {
    if (cancel.stop_requested()) return cancelled();
    const auto note = apply_step(step, files.at(step.path.name()));
    if (!note) return fail(note.error().code, "{}{}: {}", step.label, step.path.shown(), note.error().message);
    report += *note;
  }
  return {};
}

Result<Drafts> draft_edits(std::span<const EditStep> steps, std::span<const ResolvedPath> paths,
                           const CallContext& call) {
  std::size_t bytes = 0;
  for (const ResolvedPath& path : paths) bytes += os::file_size(path.absolute());
  const Allowance::Share share = TRY(Allowance::take(3 * bytes, call.cancel()));
  EditedFiles files = TRY(open_all_to_edit(paths, steps, Seen(call.transcript())));
  Drafts drafts;
  if (const auto applied = apply_steps(steps, files, drafts.report, call.cancel()); !applied) {
    return fail(applied.error().code, "{}{}", steps.size() > 1 ? "No edit was made; send them all again. " : "",
                applied.error().message);
  }
  for (const ResolvedPath& path : paths) {
    EditedFile file = std::move(files.at(path.name()));
    constexpr std::size_t short_diff_lines = 40;
    const std::string shown =
        file.as_written ? "" : unified_diff(text_of(file.before).text, file.text.text, path.name(), short_diff_lines);
    const std::size_t earlier = drafts.changes.size();
    const auto ranges = drafts.add(path, std::move(file.before), file.text,
                                   file.only_appended ? Drafts::Way::appending : Drafts::Way::replacing);
    if (drafts.changes.size() == earlier) continue;
    drafts.report += fmt::format("Edited {}{}.\n{}", path.shown(), ranges_in_words(ranges), shown);
  }
  return drafts;
}

Result<Prepared> prepare_edit(const FolderSet& folders, const Json& arguments, const CallContext& context) {
  const std::vector<EditStep> steps = TRY(steps_of(folders, arguments));
  std::vector<ResolvedPath> paths;
  for (const EditStep& step : steps) {
    if (std::ranges::find(paths, step.path) == paths.end()) paths.push_back(step.path);
  }
  Prepared prepared = prepared_change(paths, draft_edits(steps, paths, context));
  // Two edits may reach one file by different links, and a rule may name either.
  for (const EditStep& step : steps) {
    if (!step.path.spelled.empty()) prepared.effects.also_writes.push_back(step.path.spelled);
  }
  return prepared;
}

}  // namespace

Tool edit_file_tool(const FolderSet& folders) {
  const Param replace_all{.name = "replaceAll", .type = Type::boolean};
  return {
      .name = "edit_file",
      .summary = "change part of a file",
      .description = "Change files that you have read. Give path, old and new; or path and patch; or edits.",
      .params = {{.name = "path"},
                 {.name = "old", .about = "Exact and unique"},
                 {.name = "new"},
                 replace_all,
                 {.name = "patch", .about = "Unified diff"},
                 {.name = "edits",
                  .type = Type::array,
                  .about = "All or none",
                  .fields = {{.name = "path"}, {.name = "old"}, {.name = "new"}, replace_all, {.name = "append"}}}},
      .essentials = {"path", "old", "new"},
      .tier = Tier::write,
      .lane = Lane::changes,
      .deferred = false,
      .aliases = {"local.edit"},
      .prepare = [&folders](const Json& arguments,
                            CallContext& context) { return prepare_edit(folders, arguments, context); },
  };
}

}  // namespace adze

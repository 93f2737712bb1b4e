#include "tools/files/drafts.hpp"

#include "base/text.hpp"
#include "tools/files/files.hpp"
#include "workspace/names.hpp"
#include "workspace/seen.hpp"

namespace adze {
namespace {

constexpr std::size_t preview_lines = 100'000;  // an approval shows all that a model could have written

class ShownChanges final : public Extension {
 public:
  explicit ShownChanges(const FolderSet& folders) : folders_(folders) {}

  void after_call(const CallView& view, ToolResult& result) override {
    if (result.error != Code::stale) return;
    const Seen seen(view.context.transcript());
    for (const std::string& path : view.effects.writes.empty() ? view.effects.reads : view.effects.writes) {
      const auto now = snapshot_if_present(folders_.locate(path)).value_or(std::nullopt);
      if (!now) continue;
      const auto refusal = seen.refusal(path, *now);
      if (refusal && refusal->shows_changes && result.text.contains(refusal->error.message))
        seen.mark(path, now->bytes);
    }
  }

 private:
  const FolderSet& folders_;
};

}  // namespace

TextFile text_of(const Snapshot& snapshot) {
  TextFile file = decode_text(snapshot.bytes);
  // The start may end inside a character.
  if (!snapshot.whole()) file.text.resize(head_of(file.text, file.text.size() - 4).size());
  return file;
}

std::vector<LineRange> Drafts::add(ResolvedPath path, std::optional<Snapshot> before, const TextFile& text, Way way) {
  // A large file is not copied where its bytes are its text.
  const bool is_plain =
      way == Way::replacing && before && before->whole() && encoding_of(before->bytes) == Encoding::utf8;
  const TextFile old = before && !is_plain ? text_of(*before) : TextFile();
  FileChange change{.path = std::move(path), .before = std::move(before), .after = encode_text(text)};
  // The stray last byte of UTF-16 that was cut off would shift all that follows it, so such a file is rewritten.
  change.appends = way == Way::appending && change.before && old.odd_byte.empty();
  const bool whole = !change.before || change.before->whole();
  if (change.before && (whole ? change.before->bytes == change.after : change.appends && old.text == text.text)) {
    report += fmt::format("{} is unchanged: the new text is the same as the old.\n", change.path.shown());
    if (whole) unchanged.push_back(std::move(change));
    return {};
  }
  if (change.appends) change.after.erase(0, encode_text(old).size());
  const std::size_t skipped = change.appends && !whole ? old.text.size() : 0;
  ShownDiff shown = shown_diff(is_plain ? change.before->bytes : std::string_view(old.text).substr(skipped),
                               std::string_view(text.text).substr(skipped), change.path.name(), preview_lines);
  diff += shown.text;
  changes.push_back(std::move(change));
  return std::move(shown.changed);
}

Result<ToolResult> Drafts::commit(const CallContext& call) const {
  TRY(commit_changes(changes, call.cancel()));
  const Seen seen(call.transcript());
  for (const FileChange& change : unchanged) seen.mark(change.path.name(), change.after);
  Json paths = Json::array();
  for (const FileChange& change : changes) {
    const std::string name = change.path.name();
    paths.push_back(escaped_name(name));
    // An append must not pass off what someone else wrote since the last read as known.
    if ((unread || (change.appends && seen.has(name))) && !seen.is_current(name, *change.before)) continue;
    const std::string_view kept = change.appends ? std::string_view(change.before->bytes) : "";
    if ((!change.appends || change.before->whole()) && kept.size() + change.after.size() <= max_edited_bytes) {
      change.appends ? seen.mark(name, std::string(kept) + change.after) : seen.mark(name, change.after);
    } else if (const auto version = Seen::version_of(change.path)) {
      seen.mark(name, *version);
    }
  }
  return ToolResult{.text = report.substr(0, report.size() - (report.ends_with('\n') ? 1 : 0)),
                    .data = {{"changed", std::move(paths)}},
                    .diff = diff};
}

Prepared prepared_change(std::span<const ResolvedPath> paths, Result<Drafts> drafts) {
  std::vector<std::string> names;
  std::ranges::transform(paths, std::back_inserter(names), &ResolvedPath::shown);
  Prepared prepared{.effects = {.tier = Tier::write, .guarded = true}, .subject = join(names, ", ")};
  for (const ResolvedPath& path : paths) note_use(prepared.effects, path, Access::write);
  if (!drafts) {
    prepared.doomed = std::move(drafts.error());
    return prepared;
  }
  prepared.preview = drafts->diff;
  prepared.run = [ready = std::move(*drafts)](CallContext& call) { return ready.commit(call); };
  return prepared;
}

std::shared_ptr<Extension> count_shown_changes(const FolderSet& folders) {
  return std::make_shared<ShownChanges>(folders);
}

}  // namespace adze

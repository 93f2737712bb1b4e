#include "tools/code/rename.hpp"

#include "base/text.hpp"
#include "tools/code/inquiry.hpp"
#include "tools/code/positions.hpp"
#include "tools/files/drafts.hpp"

namespace adze::code {
namespace {

struct FileEdits {
  ResolvedPath path;
  Json edits = Json::array();
};

// A `WorkspaceEdit` by the names of its files.
Result<std::map<std::string, FileEdits>> edits_by_file(const FolderSet& folders, const Json& answer) {
  std::map<std::string, FileEdits> files;
  const auto add = [&](const std::string& uri, const Json& edits) -> Result<> {
    const auto path = file_named(folders, uri, Access::write);
    if (!path)
      return fail(path.error().code, "Nothing was renamed, since a place of that name cannot be changed. {}",
                  path.error().message);
    std::ranges::copy(list_of(edits), std::back_inserter(files.try_emplace(path->name(), *path).first->second.edits));
    return {};
  };
  for (const Json& change : list_at(answer, "documentChanges")) {
    if (change.contains("kind"))
      return fail(Code::unavailable, "Nothing was renamed, since that would also make, move or delete files.");
    TRY(add(text_at(at(change, "textDocument"), "uri"), at(change, "edits")));
  }
  if (files.empty()) {
    for (const auto& [uri, edits] : members_of(at(answer, "changes"))) TRY(add(uri, edits));
  }
  if (files.empty()) return fail(Code::no_match, "The server found nothing to rename there.");
  return files;
}

Result<Drafts> draft_rename(Servers& servers, const ResolvedPath& file, const Json& arguments,
                            std::vector<ResolvedPath>& paths, const Cancel& cancel) {
  const Inquiry inquiry = TRY(Inquiry::about(servers, file, cancel));
  const std::vector<Json> uses = TRY(inquiry.places_in(arguments));
  const Json params = {{"newName", text_at(arguments, "newName")}};
  TRY(inquiry.await_index());
  auto files = TRY(edits_by_file(servers.folders(), TRY(inquiry.ask_at("textDocument/rename", uses, params))));

  // A server may count a byte-order mark, or know an older state from its index. So it is shown the very texts that its
  // edits will be applied to, and asked again.
  Connection::Texts texts;
  for (const auto& [name, edited] : files) texts[name] = source_of(edited.path);
  if (files.size() > 1) {
    inquiry.connection().catch_up(texts, cancel);
    files = TRY(edits_by_file(servers.folders(), TRY(inquiry.ask_at("textDocument/rename", uses, params))));
  }

  paths.clear();
  for (const auto& [name, edited] : files) paths.push_back(edited.path);
  Drafts drafts{.unread = true};
  std::size_t places = 0;
  for (const auto& [name, edited] : files) {
    Snapshot before = TRY(take_snapshot(TRY(open_file(edited.path))));
    TextFile text = decode_text(before.bytes);
    if (texts[name] != text.text || (name == file.name() && text.text != inquiry.text()))
      return fail(Code::stale, "{} changed meanwhile, and nothing was renamed. Call again.", edited.path.shown());
    if (text.is_foreign()) TRY(require_ascii(text_at(arguments, "newName")));
    text.text = TRY(with_edits(text.text, edited.edits));
    drafts.add(edited.path, std::move(before), text, Drafts::Way::replacing);
    places += edited.edits.size();
  }
  std::vector<std::string> names;
  std::ranges::transform(paths, std::back_inserter(names), &ResolvedPath::shown);
  drafts.report = fmt::format("Renamed in {}: {}.", counted(places, "place"), excerpt(join(names, ", "), 4000));
  return drafts;
}

}  // namespace

Prepared prepare_rename(Servers& servers, const ResolvedPath& file, const Json& arguments, const CallContext& call) {
  std::vector<ResolvedPath> paths = {file};
  Result<Drafts> drafts = draft_rename(servers, file, arguments, paths, call.cancel());
  Prepared prepared = prepared_change(paths, std::move(drafts));
  note_use(prepared.effects, file, Access::read);
  prepared.subject = excerpt(fmt::format("rename {} to {} in {}", text_at(arguments, "symbol"),
                                         text_at(arguments, "newName"), prepared.subject),
                             200);
  return prepared;
}

}  // namespace adze::code

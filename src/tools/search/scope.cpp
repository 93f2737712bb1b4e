#include "tools/search/scope.hpp"

#include "base/mutex.hpp"
#include "base/text.hpp"
#include "workspace/missing_file.hpp"

namespace adze {

void SomePaths::add(std::string_view path) {
  constexpr std::size_t kept = 8;
  ++count_;
  first_.emplace(path);
  if (first_.size() > kept) first_.erase(std::prev(first_.end()));
}

std::string SomePaths::listed() const {
  std::vector<std::string> shown;
  shown.reserve(first_.size());
  for (const std::string& path : first_) shown.push_back(escaped_name(path));
  return join(shown, ", ") + (count_ > shown.size() ? fmt::format(" and {} more", count_ - shown.size()) : "");
}

std::string LeftOut::notes(bool found_nothing) const {
  std::string text;
  if (found_nothing && ignored.count() > 0) {
    text += "\n[Ignored files were skipped. Set includeIgnored to search them too.]";
  }
  if (binary.count() > 0) text += fmt::format("\n[Left out as binary: {}]", binary.listed());
  if (too_large.count() > 0) text += fmt::format("\n[Left out as too large: {}]", too_large.listed());
  if (unreadable.count() > 0) text += fmt::format("\n[Could not be read: {}]", unreadable.listed());
  return text;
}

Result<std::vector<SearchScope>> SearchScope::of(const FolderSet& folders, const Json& arguments,
                                                 std::string_view glob) {
  std::string path = text_at(arguments, "path");
  // Results name a file of another folder as `../lib/a.py`, so a glob may well start that way too.
  for (const FolderSet::Added& added : path.empty() ? folders.added() : std::vector<FolderSet::Added>()) {
    for (const Path& root : {added.root.lexically_relative(folders.main().root()), added.root}) {
      if (!path.empty() || !glob.starts_with(root.native() + '/')) continue;
      path = root;
      glob.remove_prefix(path.size());
    }
  }
  const std::string anchored = path != text_at(arguments, "path") ? fmt::format(".{}", glob) : std::string(glob);
  const ResolvedPath start = TRY(folders.resolve(path.empty() ? "." : path, Access::read));
  if (!os::exists(start.absolute())) return missing_file(start);
  const Ignoring ignoring = flag_at(arguments, "includeIgnored") ? Ignoring::nothing : Ignoring::as_search;

  std::vector<SearchScope> scopes = {TRY(at(start, ignoring, anchored))};
  for (const Workspace* other : folders.writable()) {
    const bool inner = std::ranges::count(start.folder->inner_folders(),
                                          other->root().lexically_relative(start.folder->root()).native()) > 0;
    if (path.empty() ? other != start.folder : inner && is_within(other->root(), start.absolute())) {
      scopes.push_back(TRY(at(other->at(""), ignoring, anchored)));
    }
  }
  return scopes;
}

Result<SearchScope> SearchScope::at(const ResolvedPath& place, Ignoring ignoring, std::string_view glob) {
  SearchScope scope(place);
  const Workspace& workspace = *place.folder;
  const std::string& start = place.beneath;
  scope.options_ = {.start = start, .ignoring = ignoring};
  scope.one_file_ = !os::is_folder(workspace.root() / start);
  scope.base_ = scope.one_file_ ? start.substr(0, start.rfind('/') + 1) : start + (start.empty() ? "" : "/");

  scope.glob_excludes_ = glob.starts_with('!') && !scope.exists(std::string(glob.substr(0, glob.find('/'))));
  if (scope.glob_excludes_) glob.remove_prefix(1);
  if (const std::string root = workspace.root() / "";
      glob.starts_with(root) && glob != root && !glob.contains("/../")) {
    return fail(Code::outside_workspace, "A glob is relative to the workspace. Use {}{}",
                scope.glob_excludes_ ? "!" : "", excerpt(glob.substr(root.size()), 200));
  }
  if (glob.starts_with('/') || glob.starts_with("~/") || glob.starts_with("../") || glob.contains("/../")) {
    return fail(Code::outside_workspace,
                "A glob starts in `path`, or else in the workspace, and cannot lead out of it: {}", excerpt(glob, 200));
  }
  // Models often repeat `path` at the start of the glob.
  if (glob.starts_with(scope.base_) && !scope.exists(scope.base_)) scope.base_.clear();
  if (!glob.empty()) scope.glob_ = TRY(GlobPattern::compile(glob));
  return scope;
}

bool SearchScope::exists(const std::string& path) const { return os::exists(workspace_->root() / (base_ + path)); }

bool SearchScope::covers(std::string_view path, bool is_folder) const {
  if (!glob_) return true;
  path.remove_prefix(base_.size());
  if (is_folder && !glob_excludes_) return glob_->reaches_into(path);
  return glob_->matches(path, [this](const std::string& other) { return exists(other); }) != glob_excludes_;
}

// Whether a walk would come to it, and cover it.
bool SearchScope::reaches(std::string_view path, bool is_folder) const {
  if (!covers(path, is_folder)) return false;
  for (std::size_t slash = path.find('/', options_.start.size() + 1); glob_ && slash != std::string_view::npos;
       slash = path.find('/', slash + 1)) {
    if (!covers(path.substr(0, slash), true)) return false;
  }
  return true;
}

Result<> SearchScope::for_each_file(SearchIndexes& indexes, std::span<const std::string> literals,
                                    const std::function<Result<>(const SearchedFile&)>& visit, LeftOut& left_out,
                                    const Cancel& cancel) const {
  Mutex mutex;
  const auto note = [&](SomePaths& list, std::string_view path) {
    const Lock lock(mutex);
    list.add(workspace_->name_of(path));
  };
  const auto search = [&](const SearchedFile& file) {
    const auto visited = workspace_->is_hidden(file.path) ? Result<>() : visit(file);
    switch (visited ? Code::not_found : visited.error().code) {
      case Code::not_found: break;  // removed since it was listed
      case Code::not_text: note(left_out.binary, file.path); break;
      case Code::too_large: note(left_out.too_large, file.path); break;
      default: note(left_out.unreadable, file.path);
    }
  };
  const auto note_unreadable = [&](const std::vector<std::string>& folders) {
    for (const std::string& folder : folders) left_out.unreadable.add(workspace_->name_of(folder) + '/');
  };

  SearchIndex& index = indexes.of(*workspace_);
  const bool indexed = !one_file_ && options_.ignoring == Ignoring::as_search && !is_git_internal(options_.start);
  if (const auto answer =
          indexed ? TRY(index.ask(options_.start, literals, std::bind_front(&SearchScope::reaches, this), cancel))
                  : std::nullopt) {
    for (const std::string& path : answer->ignored) note(left_out.ignored, path);
    note_unreadable(answer->unreadable);
    share_out(answer->files.size(), [&](std::size_t place, unsigned thread) {
      const SearchIndex::Candidate& file = answer->files[place];
      if (!cancel.stop_requested()) search({file.path, thread, file.parts, workspace_->folder(), nullptr});
    });
    return cancel.stop_requested() ? cancelled() : Result<>();
  }

  const auto is_covered = [&](const WalkEntry& entry) {
    return (entry.is_file() || entry.is_folder()) && covers(entry.path, entry.is_folder());
  };
  WalkOptions options = options_;
  options.on_ignored = [&](const WalkEntry& entry) {
    if (is_covered(entry)) note(left_out.ignored, entry.path);
  };
  std::atomic<std::size_t> walked = 0;
  const auto on_entry = [&](const WalkEntry& entry) {
    walked.fetch_add(1, std::memory_order_relaxed);
    if (!is_covered(entry)) return false;
    if (entry.is_file()) search({entry.path, entry.thread, {}, workspace_->folder(), &entry});
    return !workspace_->is_in_inner_folder(entry.path);
  };
  note_unreadable(TRY(walk(*workspace_, options, on_entry, cancel)).unreadable);
  if (indexed) index.note_walk(walked);
  return {};
}

Prepared SearchScope::prepared(std::string_view pattern, std::function<Result<ToolResult>(CallContext&)> run) const {
  const std::string start = start_.name();
  Prepared prepared{.effects = {.tier = Tier::read, .danger = Danger::observing, .plan_safe = true, .retry_safe = true},
                    .subject = excerpt(pattern, 120) + (start.empty() ? "" : " in " + excerpt(start, 120)),
                    .run = std::move(run)};
  note_use(prepared.effects, start_, Access::read);
  return prepared;
}

void ResultPage::describe(ToolResult& result, std::string_view noun) const {
  result.data["total"] = total;
  if (result.text.ends_with('\n')) result.text.pop_back();
  if (total == 0) {
    result.text = "No matches.";
  } else if (first == total) {
    result.text += fmt::format("[`offset` is past the end of the {}.]", counted(total, noun));
  } else if (end < total) {
    result.data["nextOffset"] = end;
    result.text += fmt::format("\n[{} to {} of {}. Narrow the search. Or go on with offset {}.]", first + 1, end,
                               counted(total, noun), end);
  }
}

ToolResult page_of_paths(std::span<const std::string> paths, std::uint64_t offset) {
  const ResultPage page(offset, paths.size());
  ToolResult result{.data = {{"paths", Json::array()}}};
  for (const std::string& path : paths.subspan(page.first, page.end - page.first)) {
    result.text += escaped_name(path) + '\n';
    result.data["paths"].push_back(path_as_data(path));
  }
  page.describe(result, "file");
  return result;
}

std::string path_as_data(std::string_view path) { return is_utf8(path) ? std::string(path) : escaped_name(path); }

}  // namespace adze

// What `grep` and `glob` have in common: which files a call covers, and how its results are paged.
#pragma once

#include <set>
#include "core/context.hpp"
#include "core/tool.hpp"
#include "tools/search/glob_pattern.hpp"
#include "tools/search/search_index.hpp"
#include "workspace/folder_set.hpp"
#include "workspace/names.hpp"
#include "workspace/walk/walk.hpp"

namespace adze {

// Remembers how many paths it was given, and the first few in sorted order.
class SomePaths {
 public:
  void add(std::string_view path);
  std::size_t count() const { return count_; }
  // "a, b and 3 more".
  std::string listed() const;

 private:
  std::size_t count_ = 0;
  std::set<std::string> first_;
};

struct LeftOut {
  SomePaths ignored;
  SomePaths binary;
  SomePaths too_large;
  SomePaths unreadable;

  // Lines for the end of a result, each after a newline. Ignored files matter only when nothing was found.
  std::string notes(bool found_nothing) const;
};

// Valid during the visit only.
struct SearchedFile {
  std::string_view path;
  unsigned thread;                   // as in a walk
  std::span<const ByteRange> parts;  // that may match; empty for all of it
  const os::Folder& root;
  const WalkEntry* walked;  // null when the index named it

  Result<os::Fd> open() const { return walked != nullptr ? walked->open() : root.open_to_read(std::string(path)); }
};

class SearchScope {
 public:
  // From `path` and `includeIgnored`. An empty `glob` lets every file in; one after `!` names those to leave out.
  // Gives one scope for each folder that the call covers.
  static Result<std::vector<SearchScope>> of(const FolderSet& folders, const Json& arguments, std::string_view glob);

  const Workspace& workspace() const { return *workspace_; }

  bool is_one_file() const { return one_file_; }

  // Visits each regular file that is not hidden, from several threads. `not_text` and `too_large` from a visit put
  // the file among the binary and the large ones, and another error among the unreadable.
  // A file that is sure to hold none of the literals may be passed over.
  Result<> for_each_file(SearchIndexes& indexes, std::span<const std::string> literals,
                         const std::function<Result<>(const SearchedFile&)>& visit, LeftOut& left_out,
                         const Cancel& cancel) const;

  Prepared prepared(std::string_view pattern, std::function<Result<ToolResult>(CallContext&)> run) const;

 private:
  explicit SearchScope(const ResolvedPath& start) : workspace_(start.folder), start_(start) {}
  static Result<SearchScope> at(const ResolvedPath& place, Ignoring ignoring, std::string_view glob);
  bool covers(std::string_view path, bool is_folder) const;
  bool reaches(std::string_view path, bool is_folder) const;
  bool exists(const std::string& path) const;

  const Workspace* workspace_;
  ResolvedPath start_;
  WalkOptions options_;
  std::string base_;  // the folder that the glob starts in: empty, or with a final `/`
  bool one_file_ = false;
  std::optional<GlobPattern> glob_;
  bool glob_excludes_ = false;
};

// The part of all results that one call returns.
struct ResultPage {
  static constexpr std::uint64_t size = 200;

  ResultPage(std::uint64_t offset, std::uint64_t all)
      : first(std::min(offset, all)), end(std::min(first + size, all)), total(all) {}

  // Sets `total` and `nextOffset`, and tells in a last line how to go on. `noun` names one result.
  void describe(ToolResult& result, std::string_view noun) const;

  std::uint64_t first;
  std::uint64_t end;
  std::uint64_t total;
};

// A page of `paths`, which are sorted.
ToolResult page_of_paths(std::span<const std::string> paths, std::uint64_t offset);
// As it is where JSON can hold it, and otherwise in the form that tools take back.
std::string path_as_data(std::string_view path);

}  // namespace adze

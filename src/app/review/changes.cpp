#include "app/review/changes.hpp"

#include "base/text.hpp"
#include "workspace/diff.hpp"
#include "workspace/git.hpp"
#include "workspace/names.hpp"
#include "workspace/text_file.hpp"

namespace adze::review {
namespace {

constexpr std::string_view file_mark = "diff --git ";

Result<std::string> commit_named(const Path& root, const std::string& name, const Cancel& cancel) {
  auto id = ask_git(root, {"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"}, cancel);
  return id ? id : fail(Code::invalid_arguments, "`{}` names no commit.", excerpt(name, 100));
}

std::string new_file_diff(const Workspace& workspace, const std::string& name, Changes& changes) {
  const auto file = workspace.folder().open_to_read(name);
  const auto bytes = file ? os::read_all(file->get(), std::size_t{4} << 20) : cancelled();
  if (!bytes) changes.not_shown.push_back(name);
  const TextFile text = decode_text(bytes.value_or(""));
  const std::string lines = bytes && !text.is_binary()
                                ? unified_diff("", text.text, name, SIZE_MAX)
                                : "It is not shown: it is binary, no regular file, or larger than 4 MiB.";
  return fmt::format("{0}a/{1} b/{1}\nnew file\n{2}\n", file_mark, escaped_name(name), trim(lines));
}

}  // namespace

Result<Changes> changes_of(const Workspace& workspace, const Subject& subject, const Cancel& cancel) {
  const Path& root = workspace.root();
  if (!os::exists(project_root(root) / ".git"))
    return fail(Code::invalid_arguments, "A review needs a git repository, and {} is in none.", root.native());
  Changes changes;
  if (!subject.commit.empty()) changes.commit = TRY(commit_named(root, subject.commit, cancel));
  auto from = commit_named(root, subject.commit.empty() ? "HEAD" : changes.commit + '^', cancel);
  if (!subject.base.empty()) {
    from = ask_git(root, {"merge-base", TRY(commit_named(root, subject.base, cancel)), "HEAD"}, cancel);
    if (!from)
      return fail(Code::failed, "{} and HEAD share no commit. A shallow clone needs more of its history.",
                  subject.base);
  }
  if (!from && !changes.commit.empty() &&
      TRY(ask_git(root, {"cat-file", "commit", changes.commit}, cancel)).contains("\nparent "))
    return fail(Code::failed, "The commit's parent is missing. A shallow clone needs more of its history.");
  if (!from) from = ask_git(root, {"hash-object", "-t", "tree", "--stdin"}, cancel);

  std::vector<std::string> words = {"-c",
                                    "core.quotePath=false",
                                    "diff",
                                    "--no-ext-diff",
                                    "--no-textconv",
                                    "--no-color",
                                    "--relative",
                                    "--src-prefix=a/",
                                    "--dst-prefix=b/",
                                    TRY(std::move(from))};
  if (!changes.commit.empty()) words.push_back(changes.commit);
  const auto run = [&](std::vector<std::string> more) {
    more.insert(more.begin(), words.begin(), words.end());
    return run_git({root, std::move(more)}, cancel);
  };
  std::vector<std::string> paths = {"-M", "--", "."};
  const std::string names = TRY(run({"--name-only", "--no-renames", "-z", "--"}));
  for (const std::string_view name : split(names, '\0')) {
    if (!name.empty() && workspace.is_hidden(name))
      paths.push_back(":(exclude,literal)" + changes.left_out.emplace_back(name));
  }
  changes.diff = TRY(run(std::move(paths)));

  const bool uncommitted = subject.base.empty() && subject.commit.empty();
  const std::string untracked =
      uncommitted ? TRY(run_git({root, {"ls-files", "--others", "--exclude-standard", "-z"}}, cancel)) : "";
  for (const std::string_view name : split(untracked, '\0')) {
    if (!name.empty())
      workspace.is_hidden(name) ? (void)changes.left_out.emplace_back(name)
                                : (void)(changes.diff += new_file_diff(workspace, std::string(name), changes));
    if (changes.diff.size() > max_message_bytes)
      return fail(Code::too_large, "The changes are larger than {}.", byte_size(max_message_bytes));
  }
  changes.diff = to_utf8(std::move(changes.diff));
  return changes;
}

std::vector<std::string> in_parts(std::string_view diff, std::size_t most_bytes) {
  std::vector<std::string> parts;
  while (!diff.empty()) {
    std::string_view file = diff.substr(0, std::min(diff.find(fmt::format("\n{}", file_mark)), diff.size() - 1) + 1);
    diff.remove_prefix(file.size());
    if (parts.empty() || parts.back().size() + file.size() > most_bytes) parts.emplace_back();
    const std::string heading = fmt::format("{}\n[This file's changes go on from the last part.]\n",
                                            head_of(file.substr(0, file.find('\n')), 500));
    while (file.size() > most_bytes) {
      const std::string_view most = head_of(file, most_bytes);
      const std::size_t hunk = most.rfind("\n@@ ");
      const std::size_t end = hunk != std::string_view::npos && hunk > most_bytes / 2 ? hunk : most.rfind('\n');
      const std::size_t size = end != std::string_view::npos && end > most_bytes / 2 ? end + 1 : most.size();
      parts.back() += file.substr(0, size);
      file.remove_prefix(size);
      parts.push_back(heading);
    }
    parts.back() += file;
  }
  return parts;
}

}  // namespace adze::review

#include "policy/sandbox/git/git_files.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/entry.hpp"

namespace adze {
namespace {

constexpr std::size_t most_git_files = 200'000;
constexpr std::size_t largest_git_file = std::size_t{128} << 20;
constexpr auto operation_files = std::to_array<std::string_view>({"MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG",
                                                                  "ORIG_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
                                                                  "REBASE_HEAD", "MERGE_AUTOSTASH", "AUTO_MERGE"});
constexpr auto operation_folders = std::to_array<std::string_view>({"rebase-merge", "rebase-apply", "sequencer"});

std::pair<std::string, std::string> folder_and_name(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return {slash == std::string::npos ? "" : path.substr(0, slash), path.substr(slash + 1)};
}

bool is_list_of_steps(std::string_view file) {
  return file == "git-rebase-todo" || file == "todo" || file == "done" || file == "git-rebase-todo.backup";
}

}  // namespace

bool is_object_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_working_ref(std::string_view name) {
  return name.starts_with("refs/bisect/") || name.starts_with("refs/rewritten/");
}

bool is_operation_state(std::string_view name) {
  return std::ranges::count(operation_files, name) > 0 ||
         std::ranges::count(operation_folders, name.substr(0, name.find('/'))) > 0;
}

bool is_harmless_state(std::string_view name, std::string_view content) {
  if (!name.contains('/')) return true;
  const std::string_view file = name.substr(name.find('/') + 1);
  if (is_list_of_steps(file)) {
    const auto verbs = split("pick p revert reword r edit e squash s fixup f drop d noop", ' ');
    return std::ranges::all_of(split_lines(content), [&](std::string_view line) {
      return trim(line).empty() || line.starts_with('#') ||
             std::ranges::count(verbs, line.substr(0, line.find(' '))) > 0;
    });
  }
  const auto plain = split(
      "head-name onto orig-head msgnum end interactive message author-script stopped-sha patch rewritten-list "
      "rewritten-pending drop_redundant_commits keep_redundant_commits no-reschedule-failed-exec quiet verbose "
      "amend current-fixups message-squash message-fixup autostash head abort-safety",
      ' ');
  return !name.starts_with("rebase-apply/") && std::ranges::count(plain, file) > 0;
}

std::string commits_in_state(std::string_view name, std::string_view content) {
  const std::string_view file = name.substr(name.find('/') + 1);
  const bool is_list = is_list_of_steps(file);
  if (!is_list && !file.ends_with("_HEAD") &&
      std::ranges::count(split("MERGE_AUTOSTASH autostash orig-head onto head", ' '), file) == 0)
    return "";
  std::string commits;
  for (const std::string_view line : split_lines(content)) {
    if (trim(line).empty() || (is_list && (line.starts_with('#') || line == "noop"))) continue;
    const std::string_view rest = is_list ? trim(line.substr(line.find(' ') + 1)) : trim(line);
    const std::string_view word = is_list ? rest.substr(0, rest.find(' ')) : rest;
    // Any other spelling could come to mean another commit later.
    commits += fmt::format("{}\n", word.find_first_not_of("0123456789abcdef") == std::string_view::npos ? word : "-");
  }
  return commits;
}

std::vector<LogEntry> entries_of(std::string_view log) {
  std::vector<LogEntry> entries;
  // Each line is OLD NEW WHO WHEN, a tab, and the message.
  for (const std::string_view line : split_lines(log)) {
    const std::string_view id = line.substr(line.find(' ') + 1, line.find(' '));
    if (is_object_id(id))
      entries.push_back({std::string(id), line.contains('\t') ? excerpt(line.substr(line.find('\t') + 1), 2000) : ""});
  }
  return entries;
}

Result<GitFiles> GitFiles::open(const Path& own, const Path& common) {
  os::Folder first = TRY(os::Folder::open(own));
  return GitFiles(std::move(first), TRY(os::Folder::open(common)));
}

const os::Folder& GitFiles::holder_of(std::string_view name) const {
  constexpr auto shared =
      std::to_array<std::string_view>({"refs", "logs/refs", "packed-refs", "config", "info", "shallow", "objects"});
  const bool is_own = name == "config.worktree" || name == "info/sparse-checkout";
  return !is_own && std::ranges::any_of(shared, [&](std::string_view start) { return name.starts_with(start); })
             ? common_
             : own_;
}

void GitFiles::add_stamps(const std::string& folder, GitStamps& stamps) const {
  const auto opened = holder_of(folder).open_folder(folder);
  const auto entries = opened ? os::list_entries(opened->fd()) : std::unexpected(opened.error());
  if (!entries || folder.size() > 1000) return;
  for (const auto& [name, kind] : *entries) {
    if (name.ends_with(".lock") || stamps.size() >= most_git_files) continue;
    const bool is_wanted = !folder.empty() || is_operation_state(name) || name == "HEAD" || name == "index" ||
                           name == "FETCH_HEAD" || name.starts_with("sharedindex.");
    const std::string path = folder.empty() ? name : fmt::format("{}/{}", folder, name);
    if (is_wanted && kind == os::Listed::Kind::folder) add_stamps(path, stamps);
    if (!is_wanted || kind != os::Listed::Kind::file) continue;
    if (const auto found = os::stamp_entry(opened->fd(), name.c_str())) stamps[path] = *found;
  }
}

GitStamps GitFiles::stamps() const {
  GitStamps stamps;
  for (const char* folder : {"", "refs", "logs/refs/heads"}) add_stamps(folder, stamps);
  for (const char* name : {"packed-refs", "config", "config.worktree", "shallow", "logs/HEAD", stash_log, "commondir",
                           "objects/info/alternates", "info/exclude", "info/attributes", "info/sparse-checkout"}) {
    if (const auto found = stamp(name)) stamps[name] = *found;
  }
  return stamps;
}

GitRefs GitFiles::refs(const GitStamps& stamps) const {
  GitRefs refs;
  const std::string packed = read("packed-refs").value_or("");
  for (const std::string_view line : split_lines(packed)) {
    const std::string_view id = line.substr(0, line.find(' '));
    if (is_object_id(id) && line.size() > id.size()) refs[std::string(line.substr(id.size() + 1))] = id;
  }
  for (const auto& [name, stamp] : stamps) {
    if ((name != "HEAD" && !name.starts_with("refs/")) || stamp.size > 4096) continue;
    const std::string value(trim(read(name).value_or("")));
    if (is_object_id(value) || value.starts_with("ref: refs/")) refs[name] = value;
  }
  return refs;
}

std::vector<std::string> GitFiles::object_files() const {
  GitStamps stamps;
  add_stamps("objects", stamps);
  std::vector<std::string> names;
  for (const auto& [path, stamp] : stamps) {
    const auto parts = split(path, '/');
    if (parts.size() != 3) continue;
    // Git writes a pack's index last.
    const std::string stem = path.substr(0, path.rfind('.'));
    const bool is_pack = parts[1] == "pack" && parts[2].starts_with("pack-") &&
                         (path == stem + ".pack" || path == stem + ".idx") && stamps.contains(stem + ".idx");
    if (is_pack || (parts[1].size() == 2 && is_object_id(fmt::format("{}{}", parts[1], parts[2]))))
      names.push_back(path);
  }
  return names;
}

std::optional<os::EntryStamp> GitFiles::stamp(const std::string& name) const {
  const auto [folder, entry] = folder_and_name(name);
  const auto opened = holder_of(name).open_folder(folder);
  const auto found = opened ? os::stamp_entry(opened->fd(), entry.c_str()) : std::unexpected(opened.error());
  return found && found->kind() == os::Listed::Kind::file ? std::optional(*found) : std::nullopt;
}

Result<os::Fd> GitFiles::open_file(const std::string& name) const {
  os::Fd file = TRY(holder_of(name).open_to_read(name));
  if (TRY(os::stamp_entry(file.get(), "")).kind() != os::Listed::Kind::file)
    return fail(Code::failed, "{} is no file.", name);
  return file;
}

Result<std::string> GitFiles::read(const std::string& name) const {
  return os::read_all(TRY(open_file(name)).get(), largest_git_file);
}

Result<> GitFiles::replace(const std::string& name, std::uint32_t permissions,
                           const std::function<Result<>(int)>& fill) const {
  const auto [path, entry] = folder_and_name(name);
  os::Folder folder = TRY(holder_of(name).open_folder(""));
  for (const std::string_view part : path.empty() ? std::vector<std::string_view>() : split(path, '/')) {
    (void)os::entry::make_folder(folder.fd(), std::string(part), 0777);  // most often it is there
    folder = TRY(folder.open_folder(std::string(part)));
  }
  const std::string draft = random_hex(12) + ".lock";
  const os::Fd file = TRY(os::entry::make_file(folder.fd(), draft, permissions));
  Result<> done = fill(file.get());
  if (done) done = os::entry::rename(folder.fd(), draft, entry);
  if (!done) (void)os::entry::remove(folder.fd(), draft);
  return done;
}

Result<> GitFiles::write(const std::string& name, std::string_view content, std::uint32_t permissions) const {
  return replace(name, permissions, [&](int file) { return os::write_all(file, content); });
}

Result<> GitFiles::copy_from(const GitFiles& other, const std::string& name) const {
  const os::Fd source = TRY(other.open_file(name));
  return replace(name, 0644, [&](int file) -> Result<> {
    TRY(os::entry::copy_content(source.get(), file));
    return os::entry::set_modified(file, TRY(os::stamp_entry(source.get(), "")).modified_ns);
  });
}

void GitFiles::remove(const std::string& name) const {
  const auto [path, entry] = folder_and_name(name);
  if (const auto folder = holder_of(name).open_folder(path)) (void)os::entry::remove(folder->fd(), entry);
  // Git takes the folder alone for a sign that the operation goes on.
  if (std::ranges::count(operation_folders, path) > 0) (void)os::entry::remove_folder(own_.fd(), path);
}

}  // namespace adze

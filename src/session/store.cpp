#include "session/store.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "core/attachments.hpp"
#include "os/disk.hpp"
#include "os/environment.hpp"
#include "session/log_format.hpp"
#include "workspace/paths.hpp"
#include "workspace/walk/repository.hpp"

namespace adze {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view log_suffix = ".jsonl";
constexpr std::string_view tool_sessions = "tools";

Path sessions_root() { return os::data_folder() / "sessions"; }

Path folder_for(const Path& workspace, SessionKind kind) {
  const Path folder = sessions_root() / content_hash(workspace.native()).substr(0, 16);
  return kind == SessionKind::tools ? folder / tool_sessions : folder;
}

Path log_path(const Path& folder, std::string_view id) { return folder / fmt::format("{}{}", id, log_suffix); }

Path name_file(Path log) { return log.replace_extension(".name"); }

// For the header of a new log.
Json about_start(const Path& workspace, Json more = Json::object()) {
  if (const std::string branch = head_branch(project_root(workspace)); !branch.empty()) more["branch"] = branch;
  return more;
}

std::vector<Path> latest_first(const std::vector<Path>& folders) {
  std::vector<std::pair<fs::file_time_type, Path>> logs;
  for (const Path& folder : folders) {
    for (Path& path : os::list_folder(folder)) {
      std::error_code ignored;
      if (path.extension() == log_suffix) logs.emplace_back(fs::last_write_time(path, ignored), std::move(path));
    }
  }
  std::ranges::sort(logs, std::greater());
  std::vector<Path> paths;
  paths.reserve(logs.size());
  for (auto& log : logs) paths.push_back(std::move(log.second));
  return paths;
}

std::string start_of(int fd, std::size_t bytes) {
  std::string text(bytes, '\0');
  text.resize(os::read_at(fd, text, 0).value_or(0));
  return text;
}

struct Header {
  Json json;
  std::size_t size = 0;  // 0 when the first line is no header
};

Header header_of(int fd) {
  const std::string start = start_of(fd, 16384);
  const std::size_t end = start.find('\n');
  Json json = parse_json(std::string_view(start).substr(0, end)).value_or(Json());
  if (text_at(json, "type") != "session" || end == std::string::npos) return {};
  return {std::move(json), end + 1};
}

// The copy appears whole or not at all. Blobs never change, so the two sessions share them by hard links.
Result<Path> fork_into(const Path& folder, const Path& source, const Path& workspace) {
  const os::Fd from = TRY(os::open_to_read(source));
  const std::string id = new_session_id();
  Path path = log_path(folder, id);
  const Path staged = folder / (id + ".staged");
  const auto copy = [&]() -> Result<> {
    const os::Fd to = TRY(os::open_to_append(staged));
    TRY(os::write_all(to.get(),
                      log_header(id, workspace, about_start(workspace, {{"forked_from", source.stem().native()}}))));
    const std::uint64_t end = TRY(os::size_of(from.get()));
    std::string buffer(std::size_t{1} << 18, '\0');
    for (std::uint64_t offset = header_of(from.get()).size; offset < end; offset += buffer.size()) {
      buffer.resize(
          TRY(os::read_at(from.get(), std::span(buffer).first(std::min(buffer.size(), end - offset)), offset)));
      if (buffer.empty()) break;
      TRY(os::write_all(to.get(), buffer));
    }
    return os::move_file(staged, path);
  };
  if (const auto copied = copy(); !copied) {
    os::remove_file(staged);
    return fail(Code::failed, "Cannot fork session {}: {}", source.stem().native(), copied.error().message);
  }
  std::error_code error;
  for (const Path& blob : os::list_folder(folder_beside(source))) {
    if (os::make_private_folders(folder_beside(path)))
      fs::create_hard_link(blob, folder_beside(path) / blob.filename(), error);
  }
  return path;
}

// A session whose workspace is gone, as after a rename, moves in with the workspace that resumes it.
Path adopt(const Path& path, const Json& header, const Path& workspace) {
  const std::string& old_workspace = text_at(header, "workspace");
  const bool of_tools = path.parent_path().filename() == tool_sessions;
  const Path folder = folder_for(workspace, of_tools ? SessionKind::tools : SessionKind::conversation);
  if (path.parent_path() == folder || old_workspace.empty() || os::exists(old_workspace)) return path;
  if (!os::make_private_folders(folder)) return path;
  Path moved = folder / path.filename();
  std::error_code error;
  fs::rename(path, moved, error);
  if (error) return path;
  fs::rename(folder_beside(path), folder_beside(moved), error);
  fs::rename(name_file(path), name_file(moved), error);
  return moved;
}

Result<OpenSession> resume(Path path, const Path& workspace, const Path& folder, bool fork, const Warn& warn) {
  auto writable = os::open_to_append(path);
  os::Fd fd = writable ? std::move(*writable) : TRY(os::open_to_read(path));
  const Json header = header_of(fd.get()).json;
  std::string_view reason;
  if (!fork && !os::try_lock(fd.get())) reason = "is open elsewhere";
  if (integer_at(header, "version") > log_format::version)
    reason = "is in a later adze's format and may load only in part";
  if (reason.empty() && !fork) {
    path = adopt(path, header, workspace);
    // A kill can come before the first line. A failure shows again at the first entry.
    if (os::size_of(fd.get()).value_or(1) == 0) (void)os::write_all(fd.get(), log_header(path.stem(), workspace));
  } else {
    const std::string original = path.stem();
    path = TRY(fork_into(folder, path, workspace));
    fd = TRY(os::open_to_append(path));
    os::try_lock(fd.get());
    if (!reason.empty())
      warn(fmt::format("Session {} {}, so this is a fork of it: {}.", original, reason, path.stem().native()));
  }
  return OpenSession{existing_log(path, std::move(fd), warn), path};
}

}  // namespace

Result<OpenSession> open_session(const Path& workspace, SessionKind kind, const SessionChoice& choice,
                                 const Warn& warn) {
  using enum SessionChoice::Which;
  if (choice.which == none) return OpenSession{scratch_log()};
  const Path folder = folder_for(workspace, kind);
  if (choice.which == by_id)
    return resume(TRY(find_session(choice.id, workspace)), workspace, folder, choice.fork, warn);
  if (choice.which == latest) {
    // A tool call can follow up on a conversation, but calls alone are no conversation to go on with.
    std::vector<Path> folders = {folder_for(workspace, SessionKind::conversation)};
    if (kind == SessionKind::tools) folders.push_back(folder);
    const auto sessions = latest_first(folders);
    if (!sessions.empty()) return resume(sessions.front(), workspace, folder, choice.fork, warn);
    warn("This workspace has no session to continue, so a new one starts.");
  }
  const std::string id = new_session_id();
  const Path path = log_path(folder, id);
  return OpenSession{new_log(path, log_header(id, workspace, about_start(workspace))), path};
}

std::unique_ptr<SessionLog> open_worker_log(const Path& parent, const Path& workspace, std::string_view name) {
  if (parent.empty()) return scratch_log();
  const std::string id = new_session_id();
  return new_log(log_path(folder_beside(parent), id), log_header(id, workspace, {{"worker", name}}));
}

std::vector<Path> sessions_of(const Path& workspace, SessionKind kind) {
  return latest_first({folder_for(workspace, kind)});
}

std::vector<Path> all_sessions() {
  std::vector<Path> folders;
  for (const Path& folder : os::list_folder(sessions_root()))
    folders.insert(folders.end(), {folder, folder / tool_sessions});
  return latest_first(folders);
}

Result<> name_session(const Path& path, std::string_view name) {
  if (trim(name).empty() || name.size() > 200 || name != printable(name) || name.contains('\n') || !is_utf8(name))
    return fail(Code::invalid_arguments, "A session's name is one line of at most 200 bytes.");
  return os::replace_file(name_file(path), dump({{"version", 1}, {"name", trim(name)}}), os::Durable::no);
}

std::string session_name(const Path& path) {
  const auto text = os::read_regular_file(name_file(path), 4096);
  return text ? text_at(parse_json(*text).value_or(Json()), "name") : "";
}

LastExchange last_exchange(const Path& path) {
  const auto fd = os::open_to_read(path);
  const std::uint64_t size = fd ? os::size_of(fd->get()).value_or(0) : 0;
  std::string end(std::min<std::uint64_t>(size, 131072), '\0');
  if (fd) end.resize(os::read_at(fd->get(), end, size - end.size()).value_or(0));
  LastExchange last;
  const auto lines = split_lines(end);
  for (auto line = lines.rbegin(); line != lines.rend() && last.prompt.empty(); ++line) {
    const bool is_prompt = line->contains(R"("type":"user")");
    if (!is_prompt && !(last.reply.empty() && line->contains(R"("type":"assistant")"))) continue;
    (is_prompt ? last.prompt : last.reply) =
        excerpt(typed_part(text_at(parse_json(*line).value_or(Json()), "text")), is_prompt ? 80 : 200);
  }
  return last;
}

Result<Path> find_session(std::string_view wanted, const Path& workspace) {
  const std::string prefix = ascii_lower(trim(wanted));
  if (prefix.empty())
    return fail(Code::invalid_arguments,
                "Name a session, as `adze sessions` lists them. Only the terminal has a picker.");
  std::vector<Path> found = all_sessions();
  std::ranges::stable_partition(found, [&, own = folder_for(workspace, SessionKind::conversation)](const Path& path) {
    return path.parent_path() == own;
  });
  const auto named =
      std::ranges::find_if(found, [&](const Path& path) { return ascii_lower(session_name(path)) == prefix; });
  if (named != found.end()) return *named;
  std::erase_if(found, [&](const Path& path) { return !path.stem().native().starts_with(prefix); });
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    return fail(Code::invalid_arguments,
                "No session's id starts with `{}`, and none has that name. `adze sessions list` shows them.",
                excerpt(prefix, 60));
  }
  return fail(Code::invalid_arguments,
              "{} sessions have ids that start with `{}`, such as {} and {}. Give more of the id.", found.size(),
              prefix, found[0].stem().native(), found[1].stem().native());
}

SessionSummary summarize_session(const Path& path) {
  SessionSummary summary{.id = path.stem(), .path = path};
  const auto fd = os::open_to_read(path);
  if (!fd) return summary;
  std::error_code ignored;
  const auto updated = std::chrono::file_clock::to_sys(fs::last_write_time(path, ignored));
  summary.updated = std::chrono::duration_cast<std::chrono::seconds>(updated.time_since_epoch()).count();
  summary.bytes = os::size_of(fd->get()).value_or(0);
  const Json header = header_of(fd->get()).json;
  summary.workspace = text_at(header, "workspace");
  summary.branch = text_at(header, "branch");
  summary.forked_from = text_at(header, "forked_from");
  summary.name = session_name(path);
  // The first prompt is nearly always in the first few lines; a listing must not read whole logs.
  for (const std::size_t bytes : {std::size_t{32} << 10, std::size_t{4} << 20}) {
    const std::string start = start_of(fd->get(), std::min(bytes, summary.bytes));
    for (const std::string_view line : split_lines(start)) {
      if (!line.contains(R"("type":"user")") && !line.contains(R"("type":"call")")) continue;
      const Json entry = parse_json(line).value_or(Json());
      summary.title = excerpt(typed_part(text_at(entry, entry.contains("name") ? "name" : "text")), 80);
      if (!summary.title.empty()) return summary;
    }
  }
  return summary;
}

Result<std::unique_ptr<SessionLog>> read_session(const Path& path, const Warn& warn) {
  os::Fd fd = TRY(os::open_to_read(path));
  return existing_log(path, std::move(fd), warn);
}

Result<> delete_session(const Path& path) {
  const os::Fd fd = TRY(os::open_to_read(path));
  if (!os::try_lock(fd.get())) return fail(Code::failed, "Session {} is open. Close it first.", path.stem().native());
  std::error_code error;
  fs::remove_all(folder_beside(path), error);
  if (!error) fs::remove(name_file(path), error);
  if (!error) fs::remove(path, error);
  if (error) return fail(Code::failed, "Cannot delete {}: {}", path.native(), error.message());
  return {};
}

}  // namespace adze

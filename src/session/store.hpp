// Where sessions are kept, and finding, opening, forking and deleting them.
#pragma once

#include "session/file_log.hpp"

namespace adze {

// Sessions in which a program called tools are kept apart, so that they never hide the latest conversation.
enum class SessionKind : std::uint8_t { conversation, tools };

struct SessionChoice {
  enum class Which : std::uint8_t { fresh, latest, by_id, none };
  Which which = Which::fresh;
  std::string id;     // or a prefix of one
  bool fork = false;  // go on in a copy
};

struct OpenSession {
  std::unique_ptr<SessionLog> log;
  Path path;  // empty when it is not recorded
};

struct SessionSummary {
  std::string id;
  Path path;
  std::string workspace;
  std::string title;         // the start of the first prompt
  std::int64_t updated = 0;  // Unix time
  std::uint64_t bytes = 0;
  std::string name;
  std::string branch;  // on which it began
  std::string forked_from;
};

struct LastExchange {
  std::string prompt;
  std::string reply;
};

// A session that is open elsewhere, or in a later format, is forked, and `warn` says so.
Result<OpenSession> open_session(const Path& workspace, SessionKind kind, const SessionChoice& choice,
                                 const Warn& warn);
// A log of its own for a worker, inside its parent's folder.
std::unique_ptr<SessionLog> open_worker_log(const Path& parent, const Path& workspace, std::string_view name);

// The latest first.
std::vector<Path> sessions_of(const Path& workspace, SessionKind kind);
std::vector<Path> all_sessions();
// By its name or the start of its id, in any workspace. Of several with one name, the latest of `workspace` counts.
Result<Path> find_session(std::string_view wanted, const Path& workspace = {});
Result<> name_session(const Path& path, std::string_view name);
// Empty when it has none.
std::string session_name(const Path& path);
// The starts of both, where they are near the log's end.
LastExchange last_exchange(const Path& path);
SessionSummary summarize_session(const Path& path);
// To look at; it takes no lock, and must not be appended to.
Result<std::unique_ptr<SessionLog>> read_session(const Path& path, const Warn& warn);
// Refuses one that is open.
Result<> delete_session(const Path& path);

}  // namespace adze

// What one agent has read. It is kept in the agent's transcript, so it survives a resume. Thread-safe.
#pragma once

#include "core/transcript.hpp"
#include "workspace/snapshot.hpp"

namespace adze {

class Seen {
 public:
  explicit Seen(Transcript& transcript) : transcript_(transcript) {}

  // What is kept of a file. Memory does not grow with it.
  struct Version {
    std::string fingerprint;
    std::optional<std::string> bytes;
  };
  static Result<Version> version_of(const OpenFile& file);
  static Result<Version> version_of(const ResolvedPath& path);

  // Counts the file as read in that state. `bytes` are all of it, and at most `max_edited_bytes`.
  void mark(const std::string& path, const Version& version) const;
  void mark(const std::string& path, std::string_view bytes) const;

  bool has(const std::string& path) const { return !known_fingerprint(path).empty(); }
  bool is_current(const std::string& path, const Snapshot& now) const;
  // The bytes as they were last seen. Those of a large file are not kept, and others may be gone.
  std::optional<std::string> content(const std::string& path) const;

  struct Refusal {
    Error error;                 // `not_read` or `stale`
    bool shows_changes = false;  // all of them, so whoever gets it knows the file again
  };
  // Why the agent may not change the file.
  std::optional<Refusal> refusal(const std::string& path, const Snapshot& now) const;

 private:
  std::string known_fingerprint(const std::string& path) const;

  Transcript& transcript_;
};

}  // namespace adze

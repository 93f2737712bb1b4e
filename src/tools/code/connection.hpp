// One running language server, and the files that it has been shown. Thread-safe.
#pragma once

#include <condition_variable>
#include <set>

#include "base/mutex.hpp"
#include "rpc/child_link.hpp"
#include "tools/code/problems.hpp"
#include "tools/code/table.hpp"
#include "workspace/change_watch.hpp"

namespace adze::code {

// A source file's text; nothing for one that is missing, binary or too large for a server.
std::optional<std::string> source_of(const ResolvedPath& path);

class Connection {
 public:
  // Texts to show in place of those on the disk, by the names of their files. Nothing stands for a missing file.
  using Texts = std::map<std::string, std::optional<std::string>>;

  // `folders` must outlive it.
  static Result<std::shared_ptr<Connection>> start(const ServerSpec& spec, const os::Command& command, const Path& root,
                                                   const FolderSet& folders, const Cancel& cancel);
  Connection(const ServerSpec& spec, Path root, const FolderSet& folders, const Cancel& cancel);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  std::optional<Error> closed() const { return peer_.closed(); }
  // For one that hangs, so that it is started anew.
  void give_up(const Error& why) { peer_.close(why); }
  // Gives up on a server that stays silent, so that it is started anew.
  void note_answer(bool came);
  // Tells the server all that has changed, and opens the files of `texts`. Only one thread may be in it.
  void catch_up(const Texts& texts, const Cancel& cancel);
  std::vector<std::string> open_files() const;
  // Of an open file, as the server last got it. An answer for an older version never counts, and silence is a
  // `timeout`.
  Result<FileErrors> errors_of(const std::string& name, Deadline deadline, const Cancel& cancel);
  bool answers_pulls() const { return answers_pulls_; }
  // `timeout` while it still loads or indexes the project, since its answers would then be wrong.
  Result<> await_idle(Deadline deadline, const Cancel& cancel);
  Result<Json> request(std::string_view method, const Json& params, Deadline deadline, const Cancel& cancel);

 private:
  struct Document {
    std::string name;
    std::string text;
    std::int64_t version = 0;
    std::int64_t used = 0;
    std::optional<Json> diagnostics;  // of this version
    Deadline settled_at;              // a server that names no version may still be answering for the last one
    bool others_changed = false;      // since the server was given this text
  };

  Result<> initialize(const Cancel& cancel);
  rpc::Handling answer(const rpc::Message& request) const;
  void hear(const rpc::Message& notice);
  void notify(std::string_view method, const Json& params);
  void show(const std::string& name, std::optional<std::string> text, bool is_used) REQUIRES(mutex_);
  void forget_pulled() REQUIRES(mutex_);
  Path file_of(const std::string& name) const { return folders_.locate(name).absolute(); }
  template <class Ready>
  Result<> wait(Lock& lock, Deadline deadline, const Cancel& cancel, const Ready& ready) REQUIRES(mutex_);

  const Json options_;
  const Path root_;
  const FolderSet& folders_;
  std::atomic<bool> answers_pulls_ = false;
  ChangeWatch changes_;  // for `catch_up` alone

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::map<Path, Document> documents_ GUARDED_BY(mutex_);
  bool names_versions_ GUARDED_BY(mutex_) = false;
  int silences_ GUARDED_BY(mutex_) = 0;
  std::int64_t clock_ GUARDED_BY(mutex_) = 0;  // rises with each change that is sent, and gives the versions
  std::int64_t uses_ GUARDED_BY(mutex_) = 0;
  std::set<std::string> works_ GUARDED_BY(mutex_);  // whose progress has not ended

  rpc::Peer peer_;
  std::atomic<rpc::ChildLink*> sender_ = nullptr;
  std::unique_ptr<rpc::ChildLink> link_;
};

}  // namespace adze::code

// One language server for one root. It is started when it is first needed and again after a failure, and works out in
// the background which errors the changes to its files bring in. Thread-safe.
#pragma once

#include <future>

#include "base/turnstile.hpp"
#include "tools/code/connection.hpp"

namespace adze::code {

class Server {
 public:
  // Gives the command as it is to run, in its sandbox.
  using Launch = std::function<Result<os::Command>(const Cancel&)>;
  // Nothing where the server did not say, or a later change has taken the question over.
  using Answer = std::shared_future<std::optional<ErrorsByFile>>;

  // A comparison shows the server old texts, so it and a question must not overlap. Only who has the turn shows it any.
  struct Turn {
    Turnstile::Pass pass;
    std::shared_ptr<Connection> connection;
  };

  // `spec` and `folders` must outlive it.
  Server(const ServerSpec& spec, Path root, const FolderSet& folders, Launch launch,
         std::function<void(std::string)> notify)
      : spec_(spec),
        root_(std::move(root)),
        folders_(folders),
        launch_(std::move(launch)),
        notify_(std::move(notify)) {}

  const std::string& name() const { return spec_.name; }
  // Why it is not started again; nothing while it may be.
  std::optional<Error> given_up() const;
  // For a question. It starts the server if need be, and a comparison that waits for it makes way.
  Result<Turn> take_turn(const Cancel& cancel);

  // These two return at once.
  void open_soon(const std::string& name);
  // The files have just been changed from these texts.
  Answer new_errors_since(Connection::Texts before);

 private:
  Result<Turn> connect(const Cancel& cancel);
  void wake() REQUIRES(mutex_);
  void work(const Cancel& leaving);
  Result<ErrorsByFile> compare(const Connection::Texts& before, std::span<const std::string> also_open,
                               const Cancel& leaving, const Cancel& overtaken, const Cancel& in_the_way);
  Error note_failure(const Error& error, bool has_run);

  const ServerSpec& spec_;
  const Path root_;
  const FolderSet& folders_;
  const Launch launch_;
  const std::function<void(std::string)> notify_;

  Turnstile turns_;
  std::shared_ptr<Connection> connection_;  // these two are under the turnstile
  int failures_ = 0;
  std::map<std::string, std::optional<FileErrors>> baseline_;  // for the thread alone

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Error> given_up_ GUARDED_BY(mutex_);
  std::vector<std::string> to_open_ GUARDED_BY(mutex_);
  Connection::Texts before_ GUARDED_BY(mutex_);
  std::optional<std::promise<std::optional<ErrorsByFile>>> asked_ GUARDED_BY(mutex_);
  std::stop_source overtaking_ GUARDED_BY(mutex_);
  int questions_ GUARDED_BY(mutex_) = 0;  // that wait for the turn
  std::stop_source making_way_ GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace adze::code

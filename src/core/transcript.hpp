// One agent's conversation and state: the projection of its log, kept current as entries are appended. Thread-safe.
//
// Appending never fails. When the log cannot be written the conversation goes on in memory, `flush` reports it, and the
// dispatcher runs no changing call until the log has caught up.
#pragma once

#include <map>
#include <memory>

#include "base/mutex.hpp"
#include "core/history.hpp"
#include "core/model.hpp"
#include "core/session_log.hpp"

namespace adze {

class Transcript {
 public:
  // Takes in what the log holds already.
  static Result<std::unique_ptr<Transcript>> open(std::unique_ptr<SessionLog> log);

  const std::string& session_id() const { return log_->id(); }
  Result<> flush();
  Result<> sync();

  // The next request; its prefix is null in a new session.
  Request request() const;
  // An estimate that the provider's own counts keep honest.
  std::int64_t context_tokens() const;
  std::int64_t tokens_for(std::int64_t weight) const;
  // All that was billed, over all its runs.
  Usage usage() const;
  // Logs the part of this run's total that no reply in the log shows: failed replies, reviews, compactions and workers.
  void account_for(const Usage& total_of_run);

  void add(Message message);
  // Gives the calls as they are to be run, with their final ids.
  std::vector<ToolCall> add_reply(Reply reply);
  // Logs a call that a host makes by itself. Those in a reply are logged with it.
  void add_call(const ToolCall& call);
  // Logs `interrupted` for each call that has no result.
  void close_open_calls();

  // These change what earlier requests held. Each is logged, and signed reasoning from before it is not sent again.
  void set_prefix(Prefix prefix);
  void set_model(const std::string& identity);
  void rewrite(std::string_view reason, const Messages& messages);
  // A break that changes no message.
  void drop_replays(std::string_view reason);

  // Small values that tools and extensions keep with the session, such as the checklist. The model never sees them.
  void set_state(const std::string& key, Json value);
  Json state(std::string_view key) const;
  // Larger ones. They may be gone later.
  Result<> put_blob(const std::string& name, std::string_view bytes);
  Result<std::string> get_blob(const std::string& name);

  // The whole text of a result, also once it is truncated or compacted away.
  Result<> keep_original(const std::string& call_id, std::string_view text);
  Result<std::string> original(const std::string& call_id);

  struct Prompt {
    std::string entry_id;
    std::string text;
  };
  // All that the person said on the way here, also before compactions.
  std::vector<Prompt> prompts() const;
  // Goes back to just before that prompt. Nothing leaves the log.
  Result<> rewind(const std::string& entry_id);

 private:
  // All that is derived from the log.
  struct Projection {
    std::shared_ptr<const Prefix> prefix;
    History history;
    std::vector<Prompt> prompts;
    std::map<std::string, Json, std::less<>> state;
    std::string model;
    Usage usage;
    // The last request that the provider counted.
    std::int64_t counted_weight = 0;
    std::int64_t counted_tokens = 0;
  };

  explicit Transcript(std::unique_ptr<SessionLog> log) : log_(std::move(log)) {}
  Result<> load() REQUIRES(mutex_);
  void record(const Json& entry) REQUIRES(mutex_);
  void write(const Json& entry) REQUIRES(mutex_);
  void apply(const Json& entry) REQUIRES(mutex_);
  void count(const Usage& usage) REQUIRES(mutex_);
  void log_usage(const Usage& total, const Usage& logged) REQUIRES(mutex_);
  std::int64_t weight() const REQUIRES(mutex_);
  std::int64_t estimate(std::int64_t weight) const REQUIRES(mutex_);

  mutable Mutex mutex_;
  const std::unique_ptr<SessionLog> log_;  // the mutex guards all of it but its id
  Projection now_ GUARDED_BY(mutex_);
  Usage logged_in_run_ GUARDED_BY(mutex_);
};

}  // namespace adze

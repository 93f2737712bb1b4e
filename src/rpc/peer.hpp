// One end of a JSON-RPC connection, over any transport: it matches responses to its own requests, and answers those of
// the other end. Thread-safe. Threads start only when a request needs one.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>

#include "base/cancel.hpp"
#include "base/mutex.hpp"
#include "rpc/message.hpp"

namespace adze::rpc {

// Work that may wait. It runs once, on another thread, also when it is cancelled before its turn.
using Job = std::function<Answer(const Cancel&)>;

struct Handling {
  Answer answer;
  Job job;
};
inline Handling now(Answer answer) { return {.answer = std::move(answer)}; }
inline Handling later(Job job) { return {.job = std::move(job)}; }

class Peer {
 public:
  // The first two are called in the order of the messages, on the thread that received them, and must not wait.
  struct Handlers {
    std::function<Handling(const Message&)> on_request;
    std::function<void(const Message&)> on_notification;
    std::function<void(std::string text, const Cancel&)> send;
    bool sending_waits = false;  // for the other end, so a flood of requests is dropped and not refused
  };

  // A request of this end. Its owner sends it, under `id()`.
  class Call {
   public:
    Call(Peer& peer, const Cancel& cancel);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    std::int64_t id() const { return id_; }
    // Fires when there is nothing more to wait for.
    Cancel settled() const { return scope_.token(); }
    // `timeout`, `cancelled`, or why the peer was closed. The deadline is asked again when it has passed.
    Result<Answer> wait(const std::function<Deadline()>& deadline);

   private:
    friend Peer;
    Peer& peer_;
    CancelScope scope_;
    std::int64_t id_ = 0;
    std::optional<Answer> answer_;
  };

  explicit Peer(Handlers handlers) : handlers_(std::move(handlers)) {}
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer() { shut_down(); }

  void receive(Packet packet);

  enum class Reply : std::uint8_t { still_sent, dropped };
  // For a request of the other end.
  void cancel(const Json& id, Reply reply);
  // Waits until each request of the other end has its answer.
  void wait_until_idle(Deadline deadline, const Cancel& cancel);

  // Fails all calls, now and later, and cancels all jobs. The first reason stays.
  void close(Error why);
  std::optional<Error> closed() const;
  // Closes, and waits for the jobs. For the owner alone.
  void shut_down();

 private:
  class Replies;
  struct Task {
    Json id;
    Job job;
    std::shared_ptr<Replies> replies;
    std::stop_source source;
    bool dropped = false;
  };

  void settle(Message& response);
  void handle(const Message& request, const std::shared_ptr<Replies>& replies);
  void work(const Cancel& leaving);

  const Handlers handlers_;
  std::stop_source closing_;

  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Error> closed_ GUARDED_BY(mutex_);
  std::int64_t last_id_ GUARDED_BY(mutex_) = 0;
  std::map<std::int64_t, Call*> calls_ GUARDED_BY(mutex_);
  std::vector<std::shared_ptr<Task>> tasks_ GUARDED_BY(mutex_);  // all that have no answer yet
  std::deque<std::shared_ptr<Task>> waiting_ GUARDED_BY(mutex_);
  std::vector<std::jthread> workers_;
};

}  // namespace adze::rpc

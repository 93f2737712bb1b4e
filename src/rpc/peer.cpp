#include "rpc/peer.hpp"

#include "base/mutex.hpp"
#include "base/text.hpp"

namespace adze::rpc {
namespace {

constexpr std::size_t most_workers = 32;
constexpr std::size_t most_tasks = 4096;

Answer answer_of(const Job& job, const Cancel& cancel) {
  try {
    return job(cancel);
  } catch (const std::exception& error) {  // on this thread it would end the program
    return refuse(Fault::internal, error.what());
  }
}

}  // namespace

// The answers to one packet. They are sent together, when the last of its requests lets go.
class Peer::Replies {
 public:
  Replies(Peer& peer, bool batch) : peer_(peer), batch_(batch) {}
  Replies(const Replies&) = delete;
  Replies& operator=(const Replies&) = delete;
  ~Replies() {
    if (texts_.empty()) return;
    peer_.handlers_.send(batch_ ? "[" + join(texts_, ",") + "]" : std::move(texts_.front()),
                         peer_.closing_.get_token());
  }

  void add(const Json& id, const Answer& answer) {
    const Lock lock(mutex_);
    texts_.push_back(response_text(id, answer));
  }

 private:
  Peer& peer_;
  bool batch_;
  Mutex mutex_;
  std::vector<std::string> texts_ GUARDED_BY(mutex_);
};

Peer::Call::Call(Peer& peer, const Cancel& cancel) : peer_(peer), scope_(cancel) {
  const Lock lock(peer_.mutex_);
  id_ = ++peer_.last_id_;
  peer_.calls_[id_] = this;
  if (peer_.closed_) scope_.cancel();
}

Peer::Call::~Call() {
  const Lock lock(peer_.mutex_);
  peer_.calls_.erase(id_);
}

Result<Answer> Peer::Call::wait(const std::function<Deadline()>& deadline) {
  for (Deadline until = deadline(); Clock::now() < until && sleep_until(until, settled());) until = deadline();
  const Lock lock(peer_.mutex_);
  if (answer_) return std::move(*answer_);
  if (peer_.closed_) return std::unexpected(*peer_.closed_);
  return settled().stop_requested() ? cancelled() : fail(Code::timeout, "No answer came in time.");
}

void Peer::receive(Packet packet) {
  if (closed()) return;
  const auto replies = std::make_shared<Replies>(*this, packet.batch);
  for (Message& message : packet.messages) {
    switch (message.kind) {
      case Message::Kind::request: handle(message, replies); break;
      case Message::Kind::notification: handlers_.on_notification(message); break;
      case Message::Kind::response: settle(message); break;
      case Message::Kind::invalid: replies->add(message.id, message.answer); break;
    }
  }
}

// A response that nobody waits for any more is dropped.
void Peer::settle(Message& response) {
  if (!response.id.is_number_integer()) return;
  const Lock lock(mutex_);
  const auto call = calls_.extract(response.id.get<std::int64_t>());
  if (!call) return;
  call.mapped()->answer_ = std::move(response.answer);
  call.mapped()->scope_.cancel();
}

void Peer::handle(const Message& request, const std::shared_ptr<Replies>& replies) {
  Handling handling = handlers_.on_request(request);
  if (!handling.job) return replies->add(request.id, handling.answer);
  const Lock lock(mutex_);
  if (closed_ || (handlers_.sending_waits && tasks_.size() >= most_tasks)) return;
  if (tasks_.size() >= most_tasks) return replies->add(request.id, refuse(Fault::internal, "Too many open requests."));
  try {
    if (workers_.size() <= tasks_.size() && workers_.size() < most_workers) {
      workers_.emplace_back([this](const Cancel& leaving) { work(leaving); });
    }
  } catch (const std::system_error& error) {  // the threads that there are can do it later
    if (workers_.empty()) return replies->add(request.id, refuse(Fault::internal, error.what()));
  }
  tasks_.push_back(std::make_shared<Task>(Task{request.id, std::move(handling.job), replies}));
  waiting_.push_back(tasks_.back());
  changed_.notify_all();
}

void Peer::work(const Cancel& leaving) {
  Lock lock(mutex_);
  while (changed_.wait(lock, leaving, [this]() REQUIRES(mutex_) { return !waiting_.empty(); })) {
    const std::shared_ptr<Task> task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    // What the job holds is gone before the other end hears of it.
    const Answer answer = answer_of(std::exchange(task->job, nullptr), task->source.get_token());
    lock.lock();
    const bool wanted = !task->dropped;
    lock.unlock();
    if (wanted) task->replies->add(task->id, answer);
    task->replies.reset();
    lock.lock();
    std::erase(tasks_, task);
    changed_.notify_all();
  }
}

void Peer::cancel(const Json& id, Reply reply) {
  Lock lock(mutex_);
  const auto found = std::ranges::find_if(tasks_, [&](const auto& task) { return task->id == id; });
  if (found == tasks_.end()) return;
  (*found)->dropped = reply == Reply::dropped;
  std::stop_source source = (*found)->source;  // the task may end once the lock is gone
  lock.unlock();
  source.request_stop();
}

void Peer::wait_until_idle(Deadline deadline, const Cancel& cancel) {
  Lock lock(mutex_);
  changed_.wait_until(lock, cancel, deadline, [this]() REQUIRES(mutex_) { return tasks_.empty(); });
}

void Peer::close(Error why) {
  Lock lock(mutex_);
  if (closed_) return;
  closed_ = std::move(why);
  for (const auto& [id, call] : calls_) call->scope_.cancel();
  const auto tasks = tasks_;
  lock.unlock();
  closing_.request_stop();
  for (const auto& task : tasks) task->source.request_stop();
}

std::optional<Error> Peer::closed() const {
  const Lock lock(mutex_);
  return closed_;
}

void Peer::shut_down() {
  close({Code::cancelled, "The connection is closed."});
  workers_.clear();  // none is added once it is closed
}

}  // namespace adze::rpc

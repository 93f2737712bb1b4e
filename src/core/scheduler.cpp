#include "core/scheduler.hpp"

#include <system_error>
#include <unordered_map>

namespace adze {

// A phase is a run of jobs that may overlap. A job waits for the phase before its own, and for the last job with its
// key.
struct Scheduler::Batch {
  static constexpr std::size_t none = SIZE_MAX;
  struct Job {
    int waits = 0;
    std::size_t phase = none;
    std::size_t next_with_key = none;
  };
  struct Phase {
    std::vector<std::size_t> jobs;
    std::size_t done = 0;
  };

  Batch(std::span<const Claim> all, const std::function<void(std::size_t)>& run)
      : claims(all), job(run), jobs(all.size()), left(all.size()) {
    std::unordered_map<std::string_view, std::size_t> last_with_key;
    Lane lane = Lane::free;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const Claim& claim = claims[i];
      if (claim.lane != Lane::free) {
        if (std::exchange(lane, claim.lane) != claim.lane || lane == Lane::changes) phases.emplace_back();
        phases.back().jobs.push_back(i);
        jobs[i].phase = phases.size() - 1;
        jobs[i].waits += phases.size() > 1 ? 1 : 0;
      }
      if (claim.key.empty()) continue;
      if (const auto [last, first] = last_with_key.try_emplace(claim.key, i); !first) {
        jobs[std::exchange(last->second, i)].next_with_key = i;
        ++jobs[i].waits;
      }
    }
  }

  std::span<const Claim> claims;
  const std::function<void(std::size_t)>& job;
  std::vector<Job> jobs;
  std::vector<Phase> phases;
  std::size_t left;
  std::condition_variable done;
};

Scheduler::~Scheduler() {
  const Lock lock(mutex_);
  closing_ = true;
  work_.notify_all();
}

bool Scheduler::has_work() const { return !ready_without_slot_.empty() || (!ready_.empty() && free_slots_ > 0); }

void Scheduler::release(Batch& batch, std::size_t index) {
  if (batch.jobs[index].waits-- > 1) return;
  (batch.claims[index].takes_slot ? ready_ : ready_without_slot_).push_back({&batch, index});
}

void Scheduler::run(std::span<const Claim> claims, const std::function<void(std::size_t)>& job) {
  Batch batch(claims, job);
  Lock lock(mutex_);
  for (std::size_t i = 0; i < claims.size(); ++i) {
    if (batch.jobs[i].waits == 0) release(batch, i);
  }
  // The caller takes only its own jobs, so that another's long one cannot hold up its return.
  const auto next_is_own = [&]() REQUIRES(mutex_) {
    return (ready_without_slot_.empty() ? ready_ : ready_without_slot_).front().batch == &batch;
  };
  while (has_work() && next_is_own()) run_one();
  if (has_work()) call_helper();
  batch.done.wait(lock, [&]() REQUIRES(mutex_) { return batch.left == 0; });
}

void Scheduler::run_one() {
  const int slot = ready_without_slot_.empty() ? 1 : 0;
  auto& queue = slot == 1 ? ready_ : ready_without_slot_;
  const auto [batch, index] = queue.front();
  queue.pop_front();
  free_slots_ -= slot;
  if (has_work()) call_helper();
  mutex_.unlock();
  batch->job(index);
  mutex_.lock();
  free_slots_ += slot;
  finish(*batch, index);
}

void Scheduler::finish(Batch& batch, std::size_t index) {
  const Batch::Job& job = batch.jobs[index];
  if (job.next_with_key != Batch::none) release(batch, job.next_with_key);
  if (job.phase != Batch::none && job.phase + 1 < batch.phases.size()) {
    Batch::Phase& phase = batch.phases[job.phase];
    if (++phase.done == phase.jobs.size()) {
      for (const std::size_t next : batch.phases[job.phase + 1].jobs) release(batch, next);
    }
  }
  if (--batch.left == 0) batch.done.notify_one();
}

// One helper is called at a time, and calls the next when it takes a job. Quick jobs are so done before many wake.
void Scheduler::call_helper() {
  constexpr std::size_t most_helpers = 64;
  if (helper_called_ || (idle_ == 0 && helpers_.size() >= most_helpers)) return;
  helper_called_ = true;
  if (idle_ > 0) {
    work_.notify_one();
    return;
  }
  try {
    helpers_.emplace_back([this] { help(); });
  } catch (const std::system_error&) {
    helper_called_ = false;  // out of threads: those that run take the rest in turn
  }
}

void Scheduler::help() {
  constexpr std::chrono::microseconds glance(100);
  constexpr std::size_t many = 8;
  Lock lock(mutex_);
  while (!closing_) {
    // While one thread gets through many jobs at a glance, a second would only fight it for locks.
    for (std::size_t waiting = ready_.size(); waiting >= many && free_slots_ >= slots - 1; waiting = ready_.size()) {
      work_.wait_for(lock, glance);
      if (ready_.size() + many > waiting) break;
    }
    helper_called_ = false;
    while (has_work()) run_one();
    ++idle_;
    work_.wait(lock, [this]() REQUIRES(mutex_) { return helper_called_ || closing_; });
    --idle_;
  }
}

}  // namespace adze

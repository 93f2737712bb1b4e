// Takes a job's open items as far as they can go: to a file in the job's folder and a charge, or to a failure.
//
// Nothing is paid for twice, since only the call that brings the order hands in requests. Whoever takes the job up
// later has no order, and only follows the tickets.
#pragma once

#include <atomic>

#include "base/mutex.hpp"
#include "tools/media/job_store.hpp"

namespace adze::media {

// Files in a job's folder, through which other threads and other adze follow it and stop it.
inline constexpr std::string_view progress_file = "progress";
inline constexpr std::string_view cancel_file = "cancel";

class Production {
 public:
  // `order` is null for a job that is taken up again.
  Production(const JobStore& store, KeyFinder find_key, Job job, std::shared_ptr<const Order> order);

  // The caller holds the job's claim. After `stop`, and after trouble that may pass, items stay open.
  void run(const Cancel& stop);
  // Whether it has got to waiting for the provider. Thread-safe.
  bool is_waiting() const { return waiting_; }

 private:
  void hand_in(const Cancel& cancel);
  Result<> hand_in(std::size_t item, const std::vector<fal::Submission>& submissions, const Cancel& cancel);
  void finish_all(const Cancel& cancel);
  Result<> finish(std::size_t item, const Cancel& cancel);
  Result<File> make(std::size_t item, const Cancel& cancel);
  Result<File> speak(const Cancel& cancel);
  Result<File> fetch(std::size_t item, const Cancel& cancel);
  Result<File> cut_to_length(std::vector<File> clips, const Cancel& cancel);

  void settle(std::size_t item, const Result<>& outcome, const Cancel& cancel);
  void give_up(std::size_t item, Error error, const Cancel& cancel);
  Result<> change(std::size_t item, const std::function<void(Item&)>& edit);
  void report(std::string text);
  std::string about(std::size_t item) const;

  const JobStore& store_;
  const KeyFinder find_key_;
  const std::shared_ptr<const Order> order_;
  Result<Service> service_;
  std::atomic<bool> waiting_ = false;

  // Each item belongs to one thread at a time, which reads it freely and changes it under the lock.
  Mutex mutex_;
  Job job_;
  std::string reported_ GUARDED_BY(mutex_);
};

}  // namespace adze::media

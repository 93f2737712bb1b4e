// A project's media jobs: starts them, waits for them, and brings their files into the workspace. Thread-safe.
//
// A job runs on a thread of its own and so outlives its call. It writes to its own folder alone; the workspace changes
// only when someone collects it.
#pragma once

#include "base/mutex.hpp"
#include "core/message.hpp"
#include "tools/media/job_store.hpp"

namespace adze::media {

using OnProgress = std::function<void(std::string_view line)>;

class Studio {
 public:
  // All of a process share one for each project, so that a new session does not end the last one's jobs.
  static std::shared_ptr<Studio> of(const Path& project, const KeyFinder& find_key);
  Studio(const Path& project, KeyFinder find_key);
  Studio(const Studio&) = delete;
  Studio& operator=(const Studio&) = delete;
  ~Studio();

  const JobStore& store() const { return store_; }

  // Gives the new job's id. `limit` when it does not fit into `credits`.
  Result<std::string> start(Job job, std::shared_ptr<const Order> order, std::optional<double> credits);
  // Takes the job up if nobody runs it. It comes back open after the deadline, and after trouble that may pass.
  Result<Job> wait(const std::string& id, Deadline deadline, const OnProgress& on_progress, const Cancel& cancel);
  // Puts the files of a finished job into the workspace, and tells how the job stands.
  Result<ToolResult> collect(const Job& job, const Workspace& workspace, const Cancel& cancel) const;
  // Returns at once; `wait` sees it through.
  Result<> call_off(const std::string& id) const;

  // Called once, on any thread, when this process stops working on the job, unless `wait` is asked for it before.
  void when_over(const std::string& id, std::function<void()> listener);
  // The jobs that this process works on, as they were when it began.
  std::vector<Job> running() const;
  // Its last line of progress or trouble.
  std::string progress_of(const std::string& id) const;

 private:
  struct Run;
  void launch(const Job& job, os::Fd claim, std::shared_ptr<const Order> order);
  std::shared_ptr<Run> run_of(const std::string& id) const;
  Result<Job> deliver_all(const std::string& id, const Workspace& workspace, const Cancel& cancel) const;

  const JobStore store_;
  const KeyFinder find_key_;
  mutable Mutex mutex_;
  std::vector<std::shared_ptr<Run>> runs_ GUARDED_BY(mutex_);
};

}  // namespace adze::media

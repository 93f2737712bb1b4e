// A project's jobs on disk; docs/formats.md has the format. Safe beside other threads and other adze.
//
// Only the holder of a job's claim changes the job. A claim ends with its process, so a job that nobody has claimed
// and that is not finished was left by an adze that ended.
#pragma once

#include "tools/media/fal.hpp"

namespace adze::media {

struct Item {
  enum class State : std::uint8_t {
    open,
    ready,  // made and charged, and kept in the job's folder
    delivered,
    failed,
  };
  State state = State::open;
  std::string path;  // in the workspace
  std::vector<fal::Ticket> tickets;
  bool queued = false;  // it has all its tickets
  Error error;
};

struct Job {
  std::string id;
  std::int64_t time = 0;
  std::string category;
  Service service;  // without its key
  std::string subject;
  Path workspace;
  double seconds = 0;  // of a video
  std::vector<Item> items;

  std::size_t count(Item::State state) const;
  bool is_open() const { return count(Item::State::open) > 0; }
  // Whether all that is unfinished would outlive adze.
  bool is_queued() const;
  double charged() const;
  // still_running, ready, done, failed, cancelled or interrupted.
  std::string_view status() const;
};

class JobStore {
 public:
  // Touches nothing.
  explicit JobStore(const Path& project);

  const Path& folder() const { return folder_; }
  Path file(const std::string& id, std::string_view name) const { return folder_ / "jobs" / id / name; }
  Path item_file(const std::string& id, std::size_t item) const { return file(id, fmt::format("item-{}", item)); }

  // `id` may be any text.
  Result<Job> load(const std::string& id) const;
  Result<> save(const Job& job) const;
  // Oldest first, without those that cannot be read.
  std::vector<Job> list() const;
  // Gives a file a name in the job's folder, once all of it is on the disk.
  static Result<> keep(const File& content, const Path& path);
  // Forgets the jobs that ended long ago.
  void prune() const;

  // Held until it is closed. It fails when another has it for longer than `timeout`.
  Result<os::Fd> claim(const std::string& id, Millis timeout = {}, const Cancel& cancel = {}) const;
  // Whether an item is open and can still be finished.
  bool is_under_way(const Job& job, const Item& item) const;
  // As Job::status will be once someone sees that the job's adze has ended.
  std::string_view status_of(const Job& job) const;

 private:
  Path folder_;
};

}  // namespace adze::media

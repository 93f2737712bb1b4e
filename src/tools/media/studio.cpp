#include "tools/media/studio.hpp"

#include "base/bytes.hpp"
#include "base/mutex.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "os/disk.hpp"
#include "tools/media/ledger.hpp"
#include "tools/media/outputs.hpp"
#include "tools/media/production.hpp"
#include "workspace/names.hpp"

namespace adze::media {
namespace {

// However short the wait, there is time to hand work in and to look once for its result: adze may end right after.
constexpr auto time_to_reach_provider = std::chrono::seconds(60);

ToolResult result_of_finished(const Job& job, const Workspace& workspace) {
  ToolResult result{.data = {{"status", job.status()}, {"job", job.id}, {"credits", job.charged()}}};
  std::vector<std::string> files;
  std::vector<std::string> lines;
  for (const Item& item : job.items) {
    const std::string path = escaped_name((job.workspace / item.path).lexically_relative(workspace.root()).native());
    if (item.state == Item::State::delivered) {
      files.push_back(path);
    } else {
      result.data["failures"].push_back(
          {{"path", path}, {"error", name_of(item.error.code)}, {"text", item.error.message}});
      lines.push_back(job.items.size() == 1 ? item.error.message
                                            : fmt::format("{} was not made: {}", path, item.error.message));
    }
  }
  result.data["files"] = files;
  if (files.empty()) {
    result.error = job.items.front().error.code;
  } else {
    lines.insert(lines.begin(), fmt::format("Saved {}.", join(files, ", ")));
  }
  if (job.service.cost > 0) lines.push_back(fmt::format("It cost {}.", credits_text(job.charged())));
  result.text = join(lines, "\n");
  return result;
}

}  // namespace

struct Studio::Run {
  Run(const JobStore& store, const KeyFinder& find_key, const Job& its_job, std::shared_ptr<const Order> order)
      : job(its_job), production(store, find_key, its_job, std::move(order)) {}

  const Job job;
  Production production;
  std::atomic<bool> over = false;  // set under the studio's lock
  std::function<void()> listener;  // likewise
  std::jthread thread;
};

std::shared_ptr<Studio> Studio::of(const Path& project, const KeyFinder& find_key) {
  static Mutex mutex;
  static std::map<Path, std::weak_ptr<Studio>> studios;
  const Lock lock(mutex);
  std::shared_ptr<Studio> studio = studios[project].lock();
  if (!studio) studios[project] = studio = std::make_shared<Studio>(project, find_key);
  return studio;
}

Studio::Studio(const Path& project, KeyFinder find_key) : store_(project), find_key_(std::move(find_key)) {}

Studio::~Studio() {
  for (const auto& run : runs_) run->thread.request_stop();
}

Result<std::string> Studio::start(Job job, std::shared_ptr<const Order> order, std::optional<double> credits) {
  // While the ledger is open, no other call can count on the same credits.
  const Ledger ledger = TRY(Ledger::open(store_));
  TRY(ledger.check_room(job.service.cost * static_cast<double>(job.items.size()), credits));
  store_.prune();
  job.id = "job-" + random_hex(10);
  job.time = unix_time();
  os::Fd claim = TRY(store_.claim(job.id));
  TRY(store_.save(job));
  launch(job, std::move(claim), std::move(order));
  return job.id;
}

void Studio::launch(const Job& job, os::Fd claim, std::shared_ptr<const Order> order) {
  auto run = std::make_shared<Run>(store_, find_key_, job, std::move(order));
  const Lock lock(mutex_);
  std::erase_if(runs_, [](const auto& old) { return old->over.load(); });
  run->thread = std::jthread([this, &self = *run, claim = std::move(claim)](const Cancel& stop) mutable {
    self.production.run(stop);
    Lock ending(mutex_);
    self.over = true;
    claim.close();
    const auto listener = std::move(self.listener);
    ending.unlock();
    if (listener && !stop.stop_requested()) listener();
  });
  runs_.push_back(std::move(run));
}

std::shared_ptr<Studio::Run> Studio::run_of(const std::string& id) const {
  const Lock lock(mutex_);
  const auto found = std::ranges::find_if(runs_, [&](const auto& run) { return run->job.id == id && !run->over; });
  return found == runs_.end() ? nullptr : *found;
}

Result<Job> Studio::wait(const std::string& id, Deadline deadline, const OnProgress& on_progress,
                         const Cancel& cancel) {
  const Deadline last_moment = std::max(deadline, after(time_to_reach_provider));
  std::shared_ptr<Run> run = run_of(id);
  if (run) {
    const Lock lock(mutex_);
    run->listener = nullptr;
  }
  std::string shown;
  // The job's files are watched, since it may be another adze that runs it.
  for (Millis pause(2);; pause = std::min(pause + Millis(2), Millis(100))) {
    const bool was_over = run && run->over;
    Job job = TRY(store_.load(id));
    if (!job.is_open() || was_over) return job;
    if (auto claim = run ? Result<os::Fd>() : store_.claim(id); claim && *claim) {
      os::remove_file(store_.file(id, progress_file));
      launch(TRY(store_.load(id)), std::move(*claim), nullptr);
      run = run_of(id);
      if (!run) return store_.load(id);
    }
    if (std::string line = progress_of(id); !line.empty() && line != shown) on_progress(shown = std::move(line));
    if (Clock::now() >= (!run || run->production.is_waiting() ? deadline : last_moment)) return store_.load(id);
    if (!sleep_until(after(pause), cancel)) return cancelled();
  }
}

Result<Job> Studio::deliver_all(const std::string& id, const Workspace& workspace, const Cancel& cancel) const {
  const os::Fd claim = TRY(store_.claim(id, std::chrono::minutes(1), cancel));
  Job job = TRY(store_.load(id));
  for (std::size_t i = 0; i < job.items.size(); ++i) {
    Item& item = job.items[i];
    if (item.state != Item::State::ready) continue;
    const File file = TRY(File::from(TRY(os::open_to_read(store_.item_file(id, i)))));
    item.path = TRY(deliver(workspace, file, item.path));
    item.state = Item::State::delivered;
    job.workspace = workspace.root();
    TRY(store_.save(job));
    os::remove_file(store_.item_file(id, i));
  }
  return job;
}

Result<ToolResult> Studio::collect(const Job& job, const Workspace& workspace, const Cancel& cancel) const {
  if (job.is_open()) {
    return ToolResult{
        .text = fmt::format("The job {} is still running. {}\nCall media_job with its id to wait on and get the files; "
                            "asking for them again would cost again. {}",
                            job.id, progress_of(job.id),
                            job.is_queued() ? "The job outlives adze." : "The job is lost if adze ends first."),
        .data = {{"status", job.status()}, {"job", job.id}}};
  }
  const auto delivered = deliver_all(job.id, workspace, cancel);
  if (delivered) return result_of_finished(*delivered, workspace);
  return ToolResult{.text = fmt::format("{} The files are kept: once that is mended, collect the job {}.",
                                        delivered.error().message, job.id),
                    .data = {{"status", job.status()}, {"job", job.id}},
                    .error = delivered.error().code};
}

Result<> Studio::call_off(const std::string& id) const {
  return os::replace_file(store_.file(id, cancel_file), "", os::Durable::no);
}

void Studio::when_over(const std::string& id, std::function<void()> listener) {
  const std::shared_ptr<Run> run = run_of(id);
  const Lock lock(mutex_);
  if (run) run->listener = std::move(listener);
}

std::vector<Job> Studio::running() const {
  const Lock lock(mutex_);
  std::vector<Job> jobs;
  for (const auto& run : runs_) {
    if (!run->over) jobs.push_back(run->job);
  }
  return jobs;
}

std::string Studio::progress_of(const std::string& id) const {
  return os::read_regular_file(store_.file(id, progress_file), max_message_bytes).value_or("");
}

}  // namespace adze::media
